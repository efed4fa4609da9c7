#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_set>

#include "daemon/store/run_reader.h"

namespace shaderlog::pb {
class RelayPart;
}

namespace shaderlog::daemon {

// Cuts what a server lacks of one run into parts.
//
// It works in passes. Each pass covers the run as it was at one moment, and ends with the run's counters at
// that moment. The counters tell the server of any records that were evicted or damaged before their turn.
class PartCutter {
 public:
  // `mark` is how far the server has got.
  PartCutter(const Store& store, const RelayMark& mark) : store_(store), mark_(mark) {}

  // Fills every field of an empty part except `run`. Returns false if the parts so far hold all of `latest`.
  // After a part that offers modules, call Want with the server's answer first.
  bool Next(const RunPointer& latest, pb::RelayPart& part, bool with_modules = true);
  void Want(std::span<const uint64_t> hashes);

 private:
  struct Piece {
    BlockKind kind{};
    BlockRef block;
    Interval positions;
  };

  void BeginPass(const RunPointer& stored);
  void OfferModules(pb::RelayPart& part);
  void AddModules(pb::RelayPart& part);
  void AddBlocks(pb::RelayPart& part);
  // Small commits are merged as they leave the journal, so the server may already have the start of a block.
  // These two add the rest. If that doesn't fit in one block, they put the piece back for another turn.
  void AddCommands(const Piece& piece, pb::RelayPart& part);
  void AddRecords(const Piece& piece, pb::RelayPart& part);
  void EndPass(pb::RelayPart& part);

  const Store& store_;
  RelayMark mark_;  // Where the server will be after the parts so far.
  std::shared_ptr<const Definitions> known_ = std::make_shared<Definitions>();
  uint64_t change_ = 0;  // The run's `change` at the last pass.

  std::optional<RunReader> reader_;  // It is set during a pass.
  std::deque<DefinitionList> lists_;
  std::deque<Piece> pieces_;
  bool has_offered_ = false;              // In this pass.
  std::unordered_set<uint64_t> offered_;  // In any.
  std::deque<uint64_t> wanted_;
};

}  // namespace shaderlog::daemon
