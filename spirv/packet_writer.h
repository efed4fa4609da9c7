#pragma once

#include <map>
#include <span>
#include <utility>

#include "spirv/sifting.h"

namespace shaderlog::spirv {

// Generates the shader's side of record/packet.h. A record costs its caller one function call, so no block
// splits.
class PacketWriter {
 public:
  // `sites` says how many places will log.
  PacketWriter(Editor& editor, const Target& target, const PushBlock& push_block, uint32_t sites);

  ExtraIds extra_ids() const { return ids_.extra_ids(); }

  // Emits a call that logs one record of `site`. `arguments` are the 32-bit unsigned words of its arguments.
  void EmitRecord(Builder& code, const Site& site, std::span<const Id> arguments);

 private:
  class Function;

  Editor& editor_;
  Target target_;
  const PushBlock& push_block_;
  InvocationIdLoader ids_;
  MemoryViews views_;
  Sifting sifting_;
  // Drivers inline every call, so a second copy of the test of ids costs more to compile than a look at the
  // slot costs the invocations that never log.
  bool sifts_at_entry_;
  Id atomic_scope_;
  std::map<std::pair<size_t, bool>, Id>
      functions_;  // By number of words, and whether it may use the reserve.
};

}  // namespace shaderlog::spirv
