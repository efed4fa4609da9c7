#pragma once

#include <functional>
#include <span>
#include <vector>

#include "lib/spirv/pass.h"

namespace shaderlog::spirv {

// Returns whether the opcode traces a ray, or runs another shader of a ray tracing pipeline.
bool CallsShader(spv::Op op);

// Gathers the records of consecutive instructions, and logs them in one compact packet. A packet for every
// instruction would take drivers too long to compile.
class TraceBatcher {
 public:
  // The batcher makes a CompactPacketWriter when it first needs one, and calls `open` on it.
  TraceBatcher(Editor& editor, Logger& logger, std::function<void(CompactPacketWriter&)> open)
      : editor_(editor), logger_(logger), open_(std::move(open)), code_(editor) {}

  // Returns the builder for code that computes arguments. That code runs just before the packet is written.
  Builder& code() { return code_; }
  bool empty() const { return records_.empty(); }

  void Add(Site site, std::vector<Id> arguments);
  // Call this for every instruction, before adding that instruction's records. It logs the gathered records
  // first if the instruction leaves the block, may not return, or may log. It also does so if the packet is
  // nearly full.
  void FlushBefore(Instruction instruction);
  // Returns the code that logs the gathered records, and empties the batcher.
  Words Flush();

 private:
  struct Record {
    Site site;
    std::vector<Id> arguments;
  };

  bool IsNearlyFull() const;

  Editor& editor_;
  Logger& logger_;
  std::function<void(CompactPacketWriter&)> open_;
  CompactPacketWriter* compact_writer_ = nullptr;
  Builder code_;
  std::vector<Record> records_;
  size_t words_ = 0;
};

}  // namespace shaderlog::spirv
