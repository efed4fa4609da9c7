#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string_view>
#include <vector>

#include "agent/capture/notices.h"
#include "agent/layer/pipelines/shader_set.h"
#include "agent/layer/resources/bindings.h"
#include "agent/layer/watch/target.h"
#include "lib/base/mutex.h"
#include "lib/spirv/outputs.h"

namespace shaderlog::agent {

using Buffers = ObjectMap<VkBuffer, Buffer>;

// A target, and one shader that may write it.
struct Match {
  Target target;
  const StageShader* writer = nullptr;
  const spirv::WrittenBuffer* declaration = nullptr;  // Null if the shader doesn't declare it.
};

// Decides which buffers are watched. Thread-safe.
class WatchRules {
 public:
  WatchRules(const WatchOptions& options, const Buffers& buffers, Notices& notices);

  // Whether there is any rule. Until there is, nothing else need be asked.
  bool any() const { return any_; }
  void Name(VkBuffer handle, std::string_view name);
  void Forget(const std::shared_ptr<Buffer>& buffer);
  void ForgetMemory(VkDeviceMemory memory);

  // What a command with these shaders and bindings may write.
  std::vector<Match> Find(std::span<const StageShader> shaders, const Bindings& bindings,
                          VkPipelineBindPoint point);
  // Says which rules never matched.
  void ReportUnused();

 private:
  struct Candidate {
    BufferRange range;
    const StageShader* writer = nullptr;
    const spirv::WrittenBuffer* declaration = nullptr;
  };

  WatchRule* RuleFor(std::string_view name) REQUIRES(mutex_);
  std::vector<Candidate> Written(std::span<const StageShader> shaders, const Bindings& bindings,
                                 VkPipelineBindPoint point) REQUIRES(mutex_);
  // For a written binding whose buffer the layer can't know.
  void NoteUnseen(BindingNumber binding) REQUIRES(mutex_);
  WatchRule* RuleFor(const Candidate& candidate) REQUIRES(mutex_);
  static bool Picks(const BufferPick& pick, const Candidate& candidate);

  const Buffers& buffers_;
  Notices& notices_;
  std::atomic<bool> any_;
  std::optional<BufferPick> spare_cursor_;
  std::vector<BufferPick> cursors_;

  Mutex mutex_;
  std::deque<WatchRule> from_options_ GUARDED_BY(mutex_);
  std::map<std::string, WatchRule, std::less<>> from_names_ GUARDED_BY(mutex_);
  std::set<std::shared_ptr<Buffer>> named_ GUARDED_BY(mutex_);  // Those with a rule, or the name of a cursor.
  std::set<BindingNumber> written_bindings_ GUARDED_BY(mutex_);  // To suggest, if a --watch matches nothing.
};

}  // namespace shaderlog::agent
