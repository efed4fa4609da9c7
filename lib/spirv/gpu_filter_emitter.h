#pragma once

#include "lib/spirv/device_memory.h"
#include "lib/spirv/invocation_ids.h"
#include "lib/spirv/push_block.h"

namespace shaderlog::spirv {

// Generates the shader's side of lib/packet/gpu_filter.h, in two steps. Preparing tests the invocation's ids,
// takes much code, and keeps its result in a private variable. That leaves each record only its site to test.
class GpuFilterEmitter {
 public:
  GpuFilterEmitter(Editor& editor, const MemoryViews& views, const PushBlock& push_block,
                   InvocationIdLoader& ids);

  // A function call, which is safe with no slot or no sieve.
  void EmitPreparation(Builder& code);
  // After that: 1 if a record of the site passes and otherwise 0, as a 32-bit unsigned integer.
  Id EmitTest(FunctionBuilder& code, Id site_key) const;
  // Whether its workgroup passes the filter's --workgroup, as a boolean.
  Id EmitWorkgroupTest(Builder& code) const;

 private:
  Id GeneratePreparation();
  void PrepareFromSlot(FunctionBuilder& code, const DeviceMemory& slot, Id gate);
  void Remember(Builder& code, std::span<const Id> words) const;
  std::vector<Id> Recall(Builder& code) const;

  Editor& editor_;
  const MemoryViews& views_;
  const PushBlock& push_block_;
  InvocationIdLoader& ids_;
  // A uvec4: the sieve's address or 0, where its bitmap of sites starts, and flags for which ids pass.
  Id prepared_;
  Id preparation_ = 0;
};

}  // namespace shaderlog::spirv
