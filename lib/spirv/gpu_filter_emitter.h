#pragma once

#include "lib/spirv/device_memory.h"
#include "lib/spirv/invocation_ids.h"
#include "lib/spirv/push_block.h"

namespace shaderlog::spirv {

// Emits the code with which a shader tests a GPU filter (lib/packet/gpu_filter.h). The test has two steps:
// 1. The preparation tests the invocation's ids, and keeps the result in a private variable. It takes much
// code.
// 2. Each record then tests only its site.
class GpuFilterEmitter {
 public:
  GpuFilterEmitter(Editor& editor, const MemoryViews& views, const PushBlock& push_block,
                   InvocationIdLoader& ids);

  // Emits a call of the preparation. The call is safe if the command has no slot or no GPU filter.
  void EmitPreparation(Builder& code);
  // Emits the test of one site. The result is a 32-bit unsigned integer: 1 if the record passes, and 0 if
  // not. The preparation must have run.
  Id EmitTest(FunctionBuilder& code, Id site_key) const;
  // Emits a boolean that says whether the invocation's workgroup passes --workgroup.
  Id EmitWorkgroupTest(Builder& code) const;

 private:
  Id GeneratePreparation();
  void PrepareFromSlot(FunctionBuilder& code, const DeviceMemory& slot, Id flags);
  void StorePrepared(Builder& code, std::span<const Id> words) const;
  std::vector<Id> LoadPrepared(Builder& code) const;

  Editor& editor_;
  const MemoryViews& views_;
  const PushBlock& push_block_;
  InvocationIdLoader& ids_;
  // A private uvec4 that holds the result of the preparation:
  // - x and y are the GPU filter's address, or 0.
  // - z is the first bit of its bitmap of sites.
  // - w has flags that say which ids pass.
  Id prepared_;
  Id preparation_ = 0;
};

}  // namespace shaderlog::spirv
