// Puts the matches of many blocks in order. A block is opened only when the output reaches its lower bound.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "daemon/query/read_ahead.h"
#include "lib/base/units.h"

namespace shaderlog::daemon {

enum class Order { kTime, kThread, kPosition };

// Compares as records are ordered. It ends with the position, so no two are equal.
using SortKey = std::array<uint64_t, kSortFieldCount>;

// Rows of one batch that come next in the order.
struct Stretch {
  RunScan* scan = nullptr;
  const RowIndex* index = nullptr;
  std::span<const Row> rows;
  std::span<const SortKey> keys;  // By row of `rows`.
};

class Merge {
 public:
  // Beyond this, blocks are held a slice at a time and decoded again for the next, so that memory stays
  // within about twice as much however many of them overlap.
  static constexpr size_t kDefaultBudget = 48 * kMiB;

  // Leaves out what sorts before `from`.
  explicit Merge(Order order, const SortKey& from = {}, size_t budget = kDefaultBudget);
  ~Merge();

  // The scan must outlive the merge.
  void Add(RunScan& scan);
  // The result is valid until the next call.
  std::optional<Stretch> Next();

  struct Suffix {
    uint64_t count = 0;
    SortKey first{};
  };
  // The last `count` matches of the scans, or as many as there are. It reads from the end, and no values.
  static Suffix FindLast(Order order, std::span<RunScan> scans, uint64_t count);

 private:
  struct Slice;
  struct Source;

  Selection Select(const Source& source);
  Detail detail() const { return backwards_ ? Detail::kPositions : Detail::kValues; }
  void Open(Source& source);
  void Shrink(Source& source) const;
  void Advance(std::unique_ptr<Source> source);
  void Push(std::unique_ptr<Source> source);
  std::unique_ptr<Source> Pop();

  Order order_;
  bool backwards_ = false;  // Keys are then inverted, and batches not kept.
  SortKey from_;
  size_t budget_;
  size_t held_bytes_ = 0;
  // Only while there is one scan, since each would take memory.
  std::optional<ReadAhead> read_ahead_;
  size_t scans_ = 0;
  std::vector<std::unique_ptr<Source>> heap_;
  std::unique_ptr<Source> current_;
};

}  // namespace shaderlog::daemon
