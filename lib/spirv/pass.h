#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "lib/record/limits.h"
#include "lib/spirv/packet_writer.h"
#include "lib/spirv/probes/compact_packet_writer.h"

namespace shaderlog::spirv {

// What a pass logs through. Sites get consecutive keys, in the order in which they are declared.
class Logger {
 public:
  Logger(Editor& editor, const Target& target, const PushBlock& push_block, uint32_t first_site_key,
         bool logs_in_one_place);

  // How many words of arguments a packet can have. Everywhere here, they are 32-bit unsigned integers.
  uint32_t max_argument_words() const { return kMaxRecordWords - writer_.extra_ids().words(); }
  BuiltIns& built_ins() { return writer_.ids().built_ins(); }

  // Declares `site`, and emits code that logs a record of it.
  void Log(Builder& code, Site site, std::span<const Id> arguments);
  // For a pass that logs in many places, at one level. Its sites must each have a check, a step or evidence.
  CompactPacketWriter& NewCompactWriter(Level level);
  // Returns the key that these sites share. There are up to kMaxSitesInPacket of them.
  uint32_t Declare(std::vector<Site> sites);

  // Counts an instruction that a pass has had to leave out.
  void Skip(std::string why) { ++skipped_[std::move(why)]; }

  // Call it once, after the last pass.
  std::vector<Site> Finish();
  uint32_t keys() const { return keys_; }
  const std::map<std::string, uint32_t>& skipped() const { return skipped_; }

 private:
  PacketWriter writer_;
  uint32_t first_site_key_;
  uint32_t keys_ = 0;
  std::vector<Site> sites_;
  std::deque<CompactPacketWriter> compact_writers_;
  std::map<std::string, uint32_t> skipped_;
};

// One kind of instrumentation. It edits the editor's entry point, and throws if it can't.
using Pass = void (*)(Editor&, Logger&);

}  // namespace shaderlog::spirv
