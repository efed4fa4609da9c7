#pragma once

#include <span>
#include <vector>

#include "lib/spirv/pass.h"

namespace shaderlog::spirv {

// Gathers the records of consecutive instructions, and logs them in one packet. Drivers couldn't afford to
// compile one for every instruction.
class TraceBatcher {
 public:
  // `open` is called on its journal, if it comes to need one.
  TraceBatcher(Editor& editor, Logger& logger, void (CompactPacketWriter::*open)())
      : editor_(editor), logger_(logger), open_(open), code_(editor) {}

  // For working out arguments. It runs where the passage ends.
  Builder& code() { return code_; }
  bool empty() const { return records_.empty(); }

  void Add(Site site, std::vector<Id> arguments);
  // Call it for every instruction, ahead of adding its own records. It logs what has gathered if the
  // instruction leaves the block, may not come back, or may log; or if there is room for only a few more
  // records.
  void Reach(Instruction instruction);
  // Returns the code that logs what has gathered.
  Words End();

 private:
  struct Record {
    Site site;
    std::vector<Id> arguments;
  };

  bool IsNearlyFull() const;

  Editor& editor_;
  Logger& logger_;
  void (CompactPacketWriter::*open_)();
  CompactPacketWriter* compact_writer_ = nullptr;
  Builder code_;
  std::vector<Record> records_;
  size_t words_ = 0;
};

}  // namespace shaderlog::spirv
