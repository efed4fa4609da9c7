// Compares one argument of a run's records with a reference array.
#pragma once

#include <optional>
#include <string>

#include "lib/record/analysis.h"
#include "viewer-cli/reference/npy_array.h"
#include "viewer-cli/reference/placement.h"

namespace shaderlog::cli {

struct ReferenceQuestion {
  std::string argument;
  Tolerance tolerance;
  double relative_tolerance = 0;  // As a fraction of the reference's value. It adds to the absolute one.
  bool counts_missing = true;     // Whether a thread in the array that has no record differs.
};

// A number that differs from the array's, or that wasn't logged.
struct Mismatch {
  Invocation invocation;
  Shape index;  // In the array.
  long double expected = 0;
  std::optional<Scalar> value;
  std::string place;      // Of the site that logged the value.
  long double error = 0;  // Infinite if either number isn't finite.
};

// All the counts are of invocations, except `dispatches` and `differing_dispatches`.
struct ReferenceResult {
  uint64_t dispatches = 0, differing_dispatches = 0;
  uint64_t invocations = 0;  // The missing ones included.
  uint64_t wrong = 0, missing = 0;
  uint64_t repeating = 0;  // Those that logged the argument more than once.
  std::optional<Mismatch> first, worst;
};

// It needs the records sorted by thread, and keeps none of them. The array must outlive it.
class ReferenceComparison {
 public:
  ReferenceComparison(const NpyArray& array, ReferenceQuestion question)
      : array_(array), question_(std::move(question)) {}

  // Throws if the array's shape doesn't suit the records.
  void Add(const Batch& batch, const Definitions& definitions);
  ReferenceResult Finish();

 private:
  // The state of one stage of one command.
  struct Pass {
    SectionHeader header;
    size_t components;
    Placement placement;
    uint64_t next_item = 0;
    std::optional<uint64_t> key;  // Of the latest invocation, which the two below describe.
    bool is_wrong = false, is_repeating = false;
  };

  void EnterPass(const SectionHeader& header, size_t components);
  void EndPass();
  // Returns the invocation's item.
  uint64_t EnterInvocation(uint64_t key);
  void NoteMissingBefore(uint64_t item);
  void NoteWrong(const Site& site, const Scalar& value, uint64_t item, size_t component);
  void NoteDifferingDispatch();
  Mismatch MismatchAt(uint64_t key, uint64_t item, size_t component) const;
  bool IsSame(const Scalar& value, long double expected) const;

  const NpyArray& array_;
  ReferenceQuestion question_;
  ReferenceResult result_;
  std::optional<Pass> pass_;
  bool dispatch_differs_ = false;
};

}  // namespace shaderlog::cli
