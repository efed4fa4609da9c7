// A block is one batch of records, or one list of commands, compressed for the disk. See
// docs/internals/store.md.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/store/bounds.h"
#include "lib/record/batch.h"
#include "lib/record/command.h"

namespace shaderlog::daemon {

// Records and their positions. In the store, positions rise from row to row.
struct PlacedBatch {
  Batch batch;
  std::vector<uint64_t> positions;
};

// The numbers are stored. A command's position counts from 1 within its run.
enum class BlockKind : uint8_t { kRecords, kCommands };

// A block's positions count from a base that is stored beside it. So a worker can encode the block before the
// store has given it positions.
struct EncodedBlock {
  BlockKind kind{};
  uint32_t rows = 0;
  Bounds bounds;
  std::string bytes;
};

// Returns `count` consecutive positions, from the one after `base`.
std::vector<uint64_t> PositionsAfter(uint64_t base, size_t count);

// The batch must not be empty. If no positions are given, they count from 1.
EncodedBlock EncodeRecordBlock(const Batch& batch, const Definitions& definitions,
                               std::span<const uint64_t> positions = {});

// Takes as many leading commands as fit, and removes them from `commands`. Their positions count from 1.
EncodedBlock EncodeCommandBlock(std::span<const Command>& commands);
std::vector<Command> DecodeCommandBlock(std::string_view bytes);

// Decodes a block of records as far as it is needed. Every step throws on malformed input.
class BlockDecoder {
 public:
  // Reads all that SelectRows needs. The bytes must outlive the decoder.
  BlockDecoder(std::string_view bytes, uint64_t base);

  // Call each at most once, in this order.
  void ReadPositions();
  void ReadValues();

  PlacedBatch& records() { return records_; }

 private:
  ByteReader in_;
  uint64_t base_;
  PlacedBatch records_;
};

}  // namespace shaderlog::daemon
