// One invocation's records, in a form that compares across runs.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "daemon/analysis/record_cursor.h"

namespace shaderlog::daemon {

struct TraceStep {
  const Site* site = nullptr;
  uint32_t printf = 0;  // From PairSites.
  std::span<const uint32_t> words;
};

// Reads one run's invocations in order, each in pieces of a bounded size. The scan must outlive it.
class TraceReader {
 public:
  static constexpr size_t kMaxSteps = 4096;

  TraceReader(RunScan& scan, std::vector<uint32_t> printf_of_site);

  // At the first record that hasn't been read.
  const RecordCursor& cursor() const { return cursor_; }
  bool HasMoreOf(const InvocationOrder& invocation) const {
    return !cursor_.done() && cursor_.order() == invocation;
  }
  // The next kMaxSteps of the invocation's records, or all that are left. They last until the next call.
  std::span<TraceStep> Read(const InvocationOrder& invocation);

 private:
  const Definitions& definitions_;
  std::vector<uint32_t> printf_of_site_;
  RecordCursor cursor_;
  std::vector<TraceStep> steps_;
  std::vector<uint32_t> words_;
};

// Which of ComponentsOf(a's site) differ between two records of one printf. NaNs are all the same, and so are
// both zeros and all pointers.
std::vector<uint32_t> DifferingComponents(const TraceStep& a, const TraceStep& b, Tolerance tolerance);

// How many leading steps are the same in both.
size_t CommonSteps(std::span<const TraceStep> a, std::span<const TraceStep> b, Tolerance tolerance);

// Several invocations can share a key, as fragments do a pixel, and their records then mix as it happens.
// This puts those of each view, sample and tessellation coordinate together, in program order...
void SeparateByExtraIds(std::span<TraceStep> steps);
// ...and this says whether the two have the same records in any order.
bool HaveSameSteps(std::span<const TraceStep> a, std::span<const TraceStep> b, Stage stage,
                   Tolerance tolerance);

}  // namespace shaderlog::daemon
