// Cuts what a server lacks of one run into parts.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "daemon/store/run_reader.h"

namespace shaderlog::pb {
class RelayPart;
}

namespace shaderlog::daemon {

// It works in passes, each over the run as it was at one moment, and ends each with the run's counters at
// that moment. From those the server learns of records that were evicted or damaged before their turn.
class PartCutter {
 public:
  // `mark` is how far the server has got.
  PartCutter(const Store& store, const RelayMark& mark) : store_(store), mark_(mark) {}

  // Fills an empty part, but for its `run`. Returns false if the server will have all of `latest` without
  // one.
  bool Next(const RunPointer& latest, pb::RelayPart& part);

 private:
  struct Piece {
    BlockKind kind{};
    BlockRef block;
    Interval positions;
  };

  void BeginPass(const RunPointer& stored);
  void AddBlocks(pb::RelayPart& part);
  // Small commits are merged as they leave the journal, so the server may have the start of a block. What
  // doesn't fit one block is put back.
  void AddCommands(const Piece& piece, pb::RelayPart& part);
  void AddRecords(const Piece& piece, pb::RelayPart& part);
  void EndPass(pb::RelayPart& part);

  const Store& store_;
  RelayMark mark_;  // After the parts so far.
  std::shared_ptr<const Definitions> known_ = std::make_shared<Definitions>();
  uint64_t change_ = 0;  // Of the run, at the last pass.

  std::optional<RunReader> reader_;  // During a pass.
  std::deque<DefinitionList> lists_;
  std::deque<Piece> pieces_;
};

}  // namespace shaderlog::daemon
