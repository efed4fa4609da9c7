#include "agent/layer/validation_compat/command_objects.h"

namespace shaderlog::agent {

class CommandObjects::Listener : public SubmitListener {
 public:
  Listener(CommandObjects& owner, const SubmitCall& call) : owner_(owner), call_(call) {}
  void OnTracked(const TrackedSubmit& tracked) override { owner_.Add(tracked, call_.recordings); }

 private:
  CommandObjects& owner_;
  const SubmitCall& call_;
};

std::shared_ptr<const NamedObjects> CommandObjects::Find(const Origin& origin) const {
  if (!origin.submit || !origin.dispatch) return nullptr;
  const MutexLock lock(mutex_);
  const auto found = submits_.find(*origin.submit);
  if (found == submits_.end()) return nullptr;
  const Submit& submit = found->second;
  const uint64_t index = *origin.dispatch - submit.first_dispatch;
  return index < submit.commands.size() ? submit.commands[index] : nullptr;
}

const CommandObjects::SharedObject& CommandObjects::ObjectOf(CommandBuffer& commands) {
  auto& object = commands.attachments().FindOrAdd<SharedObject>();
  if (!object) {
    object = std::make_shared<NamedObject>(
        NamedObject{{VK_OBJECT_TYPE_COMMAND_BUFFER, reinterpret_cast<uint64_t>(commands.handle())}});
  }
  return object;
}

void CommandObjects::OnWorkRecorded(CommandBuffer& commands, const Work& /*work*/) {
  commands.recording()->attachments.FindOrAdd<SharedObject>(ObjectOf(commands));
}

void CommandObjects::OnCommandBufferNamed(VkCommandBuffer commands, std::string_view name) {
  const MutexLock lock(mutex_);
  ObjectOf(CommandBuffer::Of(commands))->name = name;
}

void CommandObjects::OnSubmit(SubmitCall& call) {
  call.listeners.push_back(std::make_unique<Listener>(*this, call));
}

void CommandObjects::Add(const TrackedSubmit& tracked, std::span<const Recordings> batches) {
  if (tracked.log_address == 0) return;
  const uint64_t oldest = submit_tracker_.OldestInFlight();
  const MutexLock lock(mutex_);
  submits_.erase(submits_.begin(), submits_.lower_bound(oldest));
  Submit& submit = submits_[tracked.submit];
  submit.first_dispatch = tracked.first_dispatch;
  for (const Recordings& batch : batches) {
    for (const auto& recording : batch) AddCommands(*recording, submit);
  }
}

// This lists commands in the order in which they are numbered.
void CommandObjects::AddCommands(const Recording& recording, Submit& submit) const {
  const auto* command_buffer = recording.attachments.Find<SharedObject>();
  std::map<const ShaderSet*, std::shared_ptr<NamedObjects>> by_shaders;
  for (const Recording::Step& step : recording.steps) {
    if (const auto* execute = std::get_if<Recording::Execute>(&step))
      AddCommands(*execute->secondary, submit);
    const auto* action = std::get_if<Recording::Action>(&step);
    if (action == nullptr) continue;
    std::shared_ptr<NamedObjects>& objects = by_shaders[action->shaders];
    if (!objects && action->slot != nullptr && command_buffer != nullptr) {
      objects = std::make_shared<NamedObjects>(1, **command_buffer);
      for (const ObjectHandle& object : action->shaders->needs().objects)
        objects->push_back({object, action->shaders->context()->pipeline});
    }
    submit.commands.push_back(objects);
  }
}

}  // namespace shaderlog::agent
