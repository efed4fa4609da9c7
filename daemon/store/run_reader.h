#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "daemon/store/store.h"
#include "lib/base/error.h"

namespace shaderlog::daemon {

// A block was removed after it was found.
class Evicted : public Error {
 public:
  Evicted() : Error("the block was evicted") {}
};

// How much of a block to decode. Each step includes those before it.
enum class Detail { kIds, kPositions, kValues };

// Some rows of a block. `records` may be null if there are none.
struct Selection {
  std::shared_ptr<const PlacedBatch> records;
  std::vector<Row> rows;
};

// Reads the blocks of one run as it was at one moment, whether they are in segments or in the journal.
// Reading a block may throw Evicted, or an Error that says how the block is damaged.
class RunReader {
 public:
  // Chooses rows by their ids alone.
  using RowChooser = std::function<std::vector<Row>(const Batch&)>;

  RunReader(const Store& store, RunPointer stored) : store_(store), stored_(std::move(stored)) {}

  const StoredRun& stored() const { return *stored_; }
  const std::shared_ptr<const Definitions>& definitions();

  // The blocks may include some that don't meet the constraints. In a search by position, the journal's don't
  // count towards the limit.
  std::vector<BlockRef> FindBlocks(BlockSearch search) const;
  // Decodes the block's ids and passes them to `choose`. It decodes no more if that chooses no row.
  Selection ReadRecords(const BlockRef& block, Detail detail, const RowChooser& choose);
  std::vector<Command> ReadCommands(const BlockRef& block) const;
  // Returns a block's bytes as they are stored. The block must be in a segment.
  std::string ReadEncoded(const BlockRef& block) const;

 private:
  Entry ReadEntry(const BlockRef& block, std::string& bytes) const;

  const Store& store_;
  RunPointer stored_;
  std::shared_ptr<const Definitions> definitions_;
};

}  // namespace shaderlog::daemon
