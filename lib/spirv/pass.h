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
#include "lib/spirv/probes/finding_log.h"
#include "lib/spirv/site_keys.h"

namespace shaderlog::spirv {

// Gives the passes of one rewrite a way to log, and collects their sites.
// Every argument word is a 32-bit unsigned integer.
class Logger {
 public:
  Logger(Editor& editor, const Target& target, const PushBlock& push_block, SiteKeys site_keys,
         size_t places);

  // Returns how many argument words one packet can have.
  uint32_t max_argument_words() const {
    return kMaxRecordWords - writer_.extra_ids().words() - writer_.fragment_fields().words();
  }
  const Target& target() const { return writer_.target(); }
  BuiltIns& built_ins() { return writer_.ids().built_ins(); }
  ExtraIds extra_ids() const { return writer_.extra_ids(); }
  const PushBlock& push_block() const { return writer_.push_block(); }

  // Declares `site`, and emits code that logs a record of it.
  void Log(Builder& code, Site site, std::span<const Id> arguments);
  // Returns a writer for a pass that logs in many places, all at one level. Each of its sites must be a
  // finding, a step or a shared-access event. The writer lives as long as the logger.
  CompactPacketWriter& NewCompactWriter(Level level);
  // Returns the log that all checks share for their findings of one level.
  FindingLog& FindingLogOf(Level level);
  // Declares 1 to kMaxSitesInPacket sites that share a packet, and returns their key.
  uint32_t Declare(std::vector<Site> sites);

  // Counts an instruction that a pass has had to leave out.
  void Skip(std::string why) { ++skipped_[std::move(why)]; }

  // Returns every declared site. Call it once, after the last pass.
  std::vector<Site> Finish();
  const PacketWriter& packet_writer() const { return writer_; }
  uint32_t keys() const { return keys_; }
  const std::map<std::string, uint32_t>& skipped() const { return skipped_; }

 private:
  PacketWriter writer_;
  SiteKeys site_keys_;
  uint32_t keys_ = 0;
  std::vector<Site> sites_;
  std::deque<CompactPacketWriter> compact_writers_;
  std::map<Level, FindingLog, std::greater<>> finding_logs_;  // The gravest are logged first.
  std::map<std::string, uint32_t> skipped_;
};

// One kind of instrumentation. It edits the editor's entry point, and throws if it can't.
using Pass = void (*)(Editor&, Logger&);

}  // namespace shaderlog::spirv
