#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "agent/layer/push_layout.h"
#include "lib/record/invocation.h"
#include "lib/record/origin.h"

namespace shaderlog::spirv {
struct BufferAccesses;
struct Outputs;
}  // namespace shaderlog::spirv

namespace shaderlog::agent {

// A shader that may write buffers.
struct Writer {
  ShaderId shader{};
  Stage stage{};
  Extent group_size{};  // As specialized. Zeros if it isn't known.
  std::shared_ptr<const spirv::Outputs> outputs;

  bool operator==(const Writer&) const = default;
};

// A shader, as --check hazards sees it.
struct Accessor {
  ShaderId shader{};
  Stage stage{};
  uint64_t hash = 0;
  std::shared_ptr<const spirv::BufferAccesses> accesses;

  bool operator==(const Accessor&) const = default;
};

// What a set of shaders needs from each command that runs it.
struct ProgramNeeds {
  void Include(const ProgramNeeds& part);
  bool needs_slot() const { return logs || reads_copied_pushes; }

  std::vector<ShaderId> shaders;
  bool logs = false;
  bool reads_copied_pushes = false;  // A shader reads its push constants from behind the slot.
  const PushLayout* push_layout = nullptr;
  std::vector<Writer> writers;
  std::vector<Accessor> accessors;  // Only with --check hazards.
};

// Shaders that are bound together: a pipeline, a library, a shader object, or those bound at one draw.
// Thread-safe.
class Program {
 public:
  explicit Program(ProgramNeeds needs);

  const ProgramNeeds& needs() const { return needs_; }
  // The context of a command that runs it with no labels around.
  std::shared_ptr<const Context> context() const;
  void Name(std::string_view name);

 private:
  const ProgramNeeds needs_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Context> context_;
};

}  // namespace shaderlog::agent
