#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "agent/layer/pipelines/push_layout.h"
#include "lib/base/mutex.h"
#include "lib/record/invocation.h"
#include "lib/record/origin.h"
#include "lib/record/probes.h"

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
  // Whether it may have any of the probes that are in force, and whether it may then log at all.
  bool IsProbedUnder(const Probes& in_force) const { return may_grow || probes.Overlaps(in_force); }
  bool LogsUnder(const Probes& in_force) const { return has_printfs || IsProbedUnder(in_force); }

  std::vector<StageShader> shaders;
  bool logs = false;
  bool has_printfs = false;
  Probes probes;                     // Those that any of the shaders has.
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
  // What a feature keeps with a pipeline or shader object.
  struct Attachment {
    virtual ~Attachment() = default;
  };

  explicit ShaderSet(ShaderSetNeeds needs, std::shared_ptr<const Attachment> attachment = nullptr);
  // For another version of the same shaders, which the layer binds in place of `original`, under its name.
  static std::shared_ptr<const ShaderSet> InPlaceOf(std::shared_ptr<const ShaderSet> original,
                                                    ShaderSetNeeds needs);

  const ShaderSetNeeds& needs() const { return needs_; }
  const Attachment* attachment() const { return attachment_.get(); }
  // The one that the program knows, which is usually this.
  const ShaderSet& original() const { return original_ ? *original_ : *this; }
  // The context of a command that runs it with no labels around.
  std::shared_ptr<const Context> context() const;
  void Name(std::string_view name);

 private:
  const ShaderSetNeeds needs_;
  const std::shared_ptr<const Attachment> attachment_;
  std::shared_ptr<const ShaderSet> original_;
  mutable Mutex mutex_;
  std::shared_ptr<const Context> context_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::agent
