// One invocation's records, in a form that compares across runs.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "daemon/analysis/record_cursor.h"

namespace shaderlog::daemon {

// One record of an invocation.
struct TraceStep {
  const Site* site = nullptr;
  uint32_t printf = 0;  // The site's number from PairSites.
  std::span<const uint32_t> words;
};

// Reads one run's invocations in order, each in pieces of a bounded size. The scan must outlive it.
class TraceReader {
 public:
  static constexpr size_t kMaxSteps = 4096;

  TraceReader(RunScan& scan, std::vector<uint32_t> printf_of_site, CountingStart start);

  // The cursor is at the first record that hasn't been read.
  const RecordCursor& cursor() const { return cursor_; }
  bool HasMoreOf(const InvocationOrder& invocation) const {
    return !cursor_.done() && cursor_.order() == invocation;
  }
  // Returns the next kMaxSteps of the invocation's records, or all that are left. They last until the next
  // call.
  std::span<TraceStep> Read(const InvocationOrder& invocation);

 private:
  // The summaries of `run --outputs` have their own rules for tolerances, so the viewer compares them.
  void SkipOutputs();

  const Definitions& definitions_;
  std::vector<uint32_t> printf_of_site_;
  RecordCursor cursor_;
  std::vector<TraceStep> steps_;
  std::vector<uint32_t> words_;
};

// Returns the components that differ between two records of one printf, as indexes into
// ComponentsOf(*a.site). All NaNs count as equal, and so do both zeros, and all pointers.
std::vector<uint32_t> DifferingComponents(const TraceStep& a, const TraceStep& b, Tolerance tolerance);

// Returns how many leading steps are the same in both.
size_t CommonSteps(std::span<const TraceStep> a, std::span<const TraceStep> b, Tolerance tolerance);

// Several invocations can share a key, as fragments share a pixel, and their records then mix by chance.
// This groups the records by view, sample and tessellation coordinate, and keeps program order in each group.
void SeparateByExtraIds(std::span<TraceStep> steps);
// Whether the two have the same records, in any order.
bool HaveSameSteps(std::span<const TraceStep> a, std::span<const TraceStep> b, Stage stage,
                   Tolerance tolerance);

}  // namespace shaderlog::daemon
