#pragma once

#include <span>
#include <vector>

#include "lib/spirv/pass.h"

namespace shaderlog::spirv {

// Returns whether the opcode traces a ray, or runs another shader of a ray tracing pipeline.
bool CallsShader(spv::Op op);

// Returns whether the opcode starts a block or ends a function. What is gathered by then can't be logged.
bool StartsOrEndsBody(spv::Op op);
// Returns whether a packet with so many records and words must be logged ahead of the instruction. It must if
// the instruction leaves the block, may not return, or may log, and also if the packet is nearly full.
bool MustFlushBefore(const Module& module, Instruction instruction, const Logger& logger, size_t records,
                     size_t words);

// Gathers the records of consecutive instructions, and logs them in one compact packet. A packet for every
// instruction would take drivers too long to compile.
class TraceBatcher {
 public:
  // The batcher makes a CompactPacketWriter when it first needs one, and calls `open` on it.
  TraceBatcher(Editor& editor, Logger& logger, void (CompactPacketWriter::*open)())
      : editor_(editor), logger_(logger), open_(open), code_(editor) {}

  // Returns the builder for code that computes arguments. That code runs just before the packet is written.
  Builder& code() { return code_; }
  bool empty() const { return records_.empty(); }

  void Add(Site site, std::vector<Id> arguments);
  // Call this for every instruction, before adding that instruction's records. It logs the gathered records
  // first where MustFlushBefore says so.
  void FlushBefore(Instruction instruction);
  // Returns the code that logs the gathered records, and empties the batcher.
  Words Flush();

 private:
  struct Record {
    Site site;
    std::vector<Id> arguments;
  };

  Editor& editor_;
  Logger& logger_;
  void (CompactPacketWriter::*open_)();
  CompactPacketWriter* compact_writer_ = nullptr;
  Builder code_;
  std::vector<Record> records_;
  size_t words_ = 0;
};

}  // namespace shaderlog::spirv
