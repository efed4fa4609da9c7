#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "daemon/query/read_ahead.h"
#include "daemon/store/sort_key.h"
#include "lib/base/units.h"

namespace shaderlog::daemon {

// Rows of one batch that come next in the order.
struct Stretch {
  RunScan* scan = nullptr;
  const RowIndex* index = nullptr;
  std::span<const Row> rows;
  std::span<const uint64_t> positions;  // By row of the batch.
};

// Puts the matches of many blocks in order. It opens a block only when the output reaches the block's lower
// bound.
class Merge {
 public:
  // Once the open blocks take this much memory, further ones are held a slice at a time, and decoded again
  // for each slice. Memory then stays within about twice the budget, however many blocks overlap. Reading
  // ahead has a budget of the same size.
  static constexpr size_t kDefaultBudget = 48 * kMiB;

  // The merge leaves out the records that sort before `from`.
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
  // Finds where the scans' last `count` matches start, and how many there are if fewer. It reads backwards
  // from the end, and decodes no values. By time or by thread, it also lists few more blocks than it reads.
  static Suffix FindLast(Order order, std::span<RunScan> scans, uint64_t count);

 private:
  struct Slice;
  struct Source;

  void AddLast(RunScan& scan, const SortKey& last, size_t count);
  void AddBlocks(RunScan& scan, std::vector<BlockRef> blocks);
  SortKey StartOf(const BlockRef& block) const;
  Selection Select(const Source& source);
  Detail detail() const { return backwards_ ? Detail::kPositions : Detail::kValues; }
  bool ComesNextAsItIs(const Source& source, const Selection& selection) const;
  void Open(Source& source, Selection selection);
  void Shrink(Source& source) const;
  void Advance(std::unique_ptr<Source> source);
  void Push(std::unique_ptr<Source> source);
  std::unique_ptr<Source> Pop();

  Order order_;
  bool backwards_ = false;  // If set, keys are inverted and batches aren't kept.
  SortKey from_;
  size_t budget_;
  size_t held_bytes_ = 0;
  // It reads ahead only while there is a single scan, since doing so for each would take too much memory.
  std::optional<ReadAhead> read_ahead_;
  size_t scans_ = 0;
  std::vector<std::unique_ptr<Source>> heap_;
  // The latest stretch is from one of these. The second has no keys, and is given out in one piece.
  std::unique_ptr<Source> current_;
  std::unique_ptr<Slice> whole_;
};

}  // namespace shaderlog::daemon
