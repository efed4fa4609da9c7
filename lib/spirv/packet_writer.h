#pragma once

#include <map>
#include <span>
#include <utility>

#include "lib/spirv/gpu_filter_emitter.h"
#include "lib/spirv/log_access.h"

namespace shaderlog::spirv {

enum class Sieved : bool { kNo, kYes };

// The private variables in which an introduction leaves what brief packets need.
struct Introduced {
  explicit Introduced(Editor& editor);

  Id log_address;  // A uvec2. It stays 0 where the invocation isn't to log.
  Id header;       // A LogAccess::Header, as a uvec4.
  Id offset;       // The introduction's, or kNoRoom.
};

// Generates the shader's side of lib/packet/packet.h. A record costs its caller one function call, so no
// block splits.
class PacketWriter {
 public:
  PacketWriter(Editor& editor, const Target& target, const PushBlock& push_block, bool logs_in_one_place);

  ExtraIds extra_ids() const { return ids_.extra_ids(); }

  // Emits a call that logs one record of `site`. `arguments` are the 32-bit unsigned words of its arguments.
  void EmitRecord(Builder& code, const Site& site, std::span<const Id> arguments);
  void EmitIntroduction(Builder& code, const Site& site, Sieved sieved, const Introduced& introduced);

  // For other writers.
  Editor& editor() const { return editor_; }
  const PushBlock& push_block() const { return push_block_; }
  InvocationIdLoader& ids() { return ids_; }
  const MemoryViews& views() const { return views_; }
  const GpuFilterEmitter& filter_emitter() const { return filter_emitter_; }
  Id atomic_scope() const { return atomic_scope_; }

 private:
  class Function;

  Editor& editor_;
  Target target_;
  const PushBlock& push_block_;
  InvocationIdLoader ids_;
  MemoryViews views_;
  GpuFilterEmitter filter_emitter_;
  // Drivers inline every call, so a second copy of the test of ids costs more to compile than a look at the
  // slot costs the invocations that never log.
  bool sifts_at_entry_;
  Id atomic_scope_;
  std::map<std::pair<size_t, bool>, Id>
      functions_;  // By number of words, and whether it may use the reserve.
};

}  // namespace shaderlog::spirv
