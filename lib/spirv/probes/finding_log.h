#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "lib/spirv/probes/compact_packet_writer.h"

namespace shaderlog::spirv {

class Logger;

// Emits the function that logs the findings of one level, for all the checks, as an invocation ends.
//
// Drivers inline every call. So the checks share one invocation header, and records of one size share one
// copy of the writer: each round of a loop logs the next of them that was found.
class FindingLog {
 public:
  // The ids are results of `code()`.
  struct Record {
    Check check{};
    Id is_found = 0;
    Id has_level = 0;        // Whether it is found, and its site has the log's level.
    std::vector<Id> packet;  // The key, the words, and how many times it was found.
  };

  FindingLog(Editor& editor, Logger& logger, Level level);

  // The start of the function, where the checks load what they have noted.
  Builder& code() { return code_; }
  CompactPacketWriter& writer() const { return writer_; }
  // Returns the key of the site that counts a check's findings that can't be named. Its only word is that
  // count.
  Id NoRoomKey(Check check);

  void Add(Record record);
  // Adds a check's count of the findings that had no room. It is logged after all that Add was given.
  void AddCount(Record record);
  // For a check that writes its own packets: `function` takes nothing, and runs where `is_found` holds.
  void AddCall(Id is_found, Id function);
  // Call it once, after the last pass.
  void Finish();

 private:
  using Group = std::vector<Record>;  // Their packets have one size.

  std::vector<Id> EmitRound(std::span<const Id> pending);
  void EmitRecords();
  void EmitCountOfLeft(std::span<const Id> pending);

  Logger& logger_;
  Level level_;
  CompactPacketWriter& writer_;
  FunctionBuilder code_;
  std::vector<Group> groups_;  // Finish puts the counts last.
  Group counts_;
  std::vector<std::pair<Id, Id>> calls_;
  std::vector<Id> are_found_;
  std::map<Check, Id> no_room_keys_;
};

}  // namespace shaderlog::spirv
