#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "record/limits.h"
#include "spirv/packet_writer.h"

namespace shaderlog::spirv {

// What a pass logs through. Sites get their keys in the order in which they are declared.
class Logger {
 public:
  // `sites` says how many will be declared.
  Logger(Editor& editor, const Target& target, const PushBlock& push_block, uint32_t first_site_key,
         uint32_t sites);

  // How many words of arguments a record can have.
  uint32_t max_argument_words() const { return kMaxRecordWords - writer_.extra_ids().words(); }
  // Declares `site`, and emits code that logs a record of it. `arguments` are 32-bit unsigned words.
  void Log(Builder& code, Site site, std::span<const Id> arguments);

  std::vector<Site> TakeSites() { return std::move(sites_); }

 private:
  PacketWriter writer_;
  uint32_t first_site_key_;
  std::vector<Site> sites_;
};

// One kind of instrumentation. It edits the editor's entry point, and throws if it can't.
using Pass = void (*)(Editor&, Logger&);

}  // namespace shaderlog::spirv
