#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "agent/layer/pipelines/push_layout.h"
#include "lib/base/mutex.h"
#include "lib/record/invocation.h"
#include "lib/record/origin.h"

namespace shaderlog::spirv {
struct Outputs;
}  // namespace shaderlog::spirv

namespace shaderlog::agent {

// One shader of a ShaderSet.
struct StageShader {
  ShaderId id{};
  Stage stage{};
  // What it writes. Null if it writes no buffer.
  std::shared_ptr<const spirv::Outputs> outputs;
  Extent group_size{};  // As specialized. Zeros if it isn't known, or if there are no outputs.

  bool operator==(const StageShader&) const = default;
};

// One of the program's objects.
struct ObjectHandle {
  VkObjectType type{};
  uint64_t handle = 0;
};

// What a set of shaders needs from each command that runs it.
struct ShaderSetNeeds {
  void Include(const ShaderSetNeeds& part);
  bool needs_slot() const { return logs || reads_copied_pushes; }

  std::vector<StageShader> shaders;
  bool logs = false;
  bool reads_copied_pushes = false;  // A shader reads its push constants from behind the slot.
  bool pins_tail = false;  // A shader may need the program's last 8 bytes of pushes, and no copy will do.
  bool may_grow = false;   // It is an execution set: any of these may run, and others that join it later.
  const PushLayout* push_layout = nullptr;
  std::vector<ObjectHandle> objects;  // The pipeline or the shader objects that the program binds.
};

// Shaders that are bound together: a pipeline, a library, a shader object, or those bound at one draw.
// Thread-safe.
class ShaderSet {
 public:
  explicit ShaderSet(ShaderSetNeeds needs);

  const ShaderSetNeeds& needs() const { return needs_; }
  // The context of a command that runs it with no labels around.
  std::shared_ptr<const Context> context() const;
  void Name(std::string_view name);

 private:
  const ShaderSetNeeds needs_;
  mutable Mutex mutex_;
  std::shared_ptr<const Context> context_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::agent
