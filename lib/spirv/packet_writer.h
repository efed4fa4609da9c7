#pragma once

#include <deque>
#include <span>

#include "lib/spirv/gpu_filter_emitter.h"
#include "lib/spirv/log_access.h"
#include "lib/spirv/writer_family.h"

namespace shaderlog::spirv {

// Whether a packet must pass the GPU filter.
enum class Filtered : bool { kNo, kYes };

// The private variables that an invocation sets as it writes its invocation header. Its compact packets read
// them.
struct InvocationHeaderVariables {
  explicit InvocationHeaderVariables(Editor& editor);

  Id log_address;  // A uvec2. It stays 0 where the invocation isn't to log.
  Id header;       // A LogAccess::Header, as a uvec4.
  Id offset;       // The offset of the invocation header, or kNoRoom.
};

// Emits the code with which a shader writes full packets (lib/packet/packet.h). Each record is one function
// call, so the caller's block is never split.
class PacketWriter {
 public:
  // `places` is about how many places in the shader log. It affects only speed.
  PacketWriter(Editor& editor, const Target& target, const PushBlock& push_block, size_t places);

  ExtraIds extra_ids() const { return ids_.extra_ids(); }
  FragmentFields fragment_fields() const { return ids_.fragment_fields(); }

  // Emits a call that logs one record of `site`. `arguments` are the 32-bit unsigned words of its arguments.
  void EmitRecord(Builder& code, const Site& site, std::span<const Id> arguments);
  // Emits a call that writes the invocation header of `site`, and sets `header_variables`.
  void EmitInvocationHeader(Builder& code, const Site& site, Filtered filtered,
                            const InvocationHeaderVariables& header_variables);

  // Returns the families of this writer, and of each CompactPacketWriter.
  const std::deque<WriterFamily>& families() const { return families_; }

  // CompactPacketWriter shares these.
  WriterFamily& AddFamily(WriterFamily family) { return families_.emplace_back(std::move(family)); }
  Editor& editor() const { return editor_; }
  const Target& target() const { return target_; }
  const PushBlock& push_block() const { return push_block_; }
  InvocationIdLoader& ids() { return ids_; }
  const MemoryViews& views() const { return views_; }
  const GpuFilterEmitter& filter_emitter() const { return filter_emitter_; }
  Id atomic_scope() const { return atomic_scope_; }

 private:
  class Function;

  static constexpr size_t kFewPlaces = 8;

  Editor& editor_;
  Target target_;
  const PushBlock& push_block_;
  InvocationIdLoader ids_;
  MemoryViews views_;
  GpuFilterEmitter filter_emitter_;
  // Whether the GPU filter is prepared once at the entry, rather than at each record. Drivers inline every
  // call, so a second copy of the preparation is slow to compile. Preparing at the entry costs only a read of
  // the slot in invocations that never log.
  bool prepares_filter_at_entry_;
  // Stores take over half of a writer's compile time on lavapipe. A loop needs only one, but runs
  // slower, and would use up lavapipe 22's rounds.
  bool stores_in_loop_;
  Id atomic_scope_;
  // The first two write full packets, and the second may use the reserve.
  std::deque<WriterFamily> families_;
};

}  // namespace shaderlog::spirv
