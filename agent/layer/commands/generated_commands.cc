// VK_EXT_device_generated_commands. All the sequences of one execution share a slot, like a multi-draw.
#include <algorithm>
#include <map>
#include <tuple>

#include "agent/layer/commands/commands.h"
#include "agent/layer/commands/inline_layouts.h"

namespace shaderlog::agent {
namespace {

struct CommandsLayout {
  CommandType type = CommandType::kDraw;
  // If a token would overwrite the slot's address: the same layout with its pushes cut short, for shaders
  // that log. No such shader reads what is cut off, since RewriteStages leaves those as they are.
  VkIndirectCommandsLayoutEXT short_of_tail = VK_NULL_HANDLE;
};

// The shaders that an execution set has ever held. Thread-safe.
class ExecutionSet {
 public:
  void Add(const std::shared_ptr<const ShaderSet>& member) {
    const MutexLock lock(mutex_);
    if (member) needs_.Include(member->needs());
    needs_.objects.clear();  // Only the GPU knows which it binds.
    shaders_.reset();
  }

  std::shared_ptr<const ShaderSet> shaders() {
    const MutexLock lock(mutex_);
    if (shaders_) return shaders_;
    ShaderSetNeeds needs = needs_;
    needs.may_grow = true;
    // A shader that logs may join after a command was recorded.
    needs.logs |= needs.push_layout != nullptr && !needs.pins_tail;
    return shaders_ = std::make_shared<ShaderSet>(std::move(needs));
  }

  // Our edited copy of the program's struct. The validation layer keeps a pointer to it, and reads it at each
  // update.
  VkIndirectExecutionSetShaderInfoEXT& shader_info() { return shader_info_; }

 private:
  VkIndirectExecutionSetShaderInfoEXT shader_info_{};
  Mutex mutex_;
  ShaderSetNeeds needs_ GUARDED_BY(mutex_);
  std::shared_ptr<const ShaderSet> shaders_ GUARDED_BY(mutex_);
};

// Preprocessing must see the push constants that the execution will, and so the same slot. The two may be
// recorded in either order, into different command buffers. Thread-safe.
class PreprocessedSlots {
 public:
  enum class Role { kPreprocess, kExecute };

  // The slot lives as long as `recording` does.
  SlotRef Take(Role role, const VkGeneratedCommandsInfoEXT& info, SlotPool& pool, Recording& recording) {
    const Key key{info.indirectCommandsLayout, info.indirectAddress, info.preprocessAddress};
    const MutexLock lock(mutex_);
    std::shared_ptr<Shared> shared;
    if (auto unpaired = unpaired_.extract(key); unpaired && unpaired.mapped().first != role)
      shared = unpaired.mapped().second.lock();
    if (!shared) {
      std::erase_if(unpaired_, [](const auto& entry) { return entry.second.second.expired(); });
      shared = std::make_shared<Shared>(pool);
      unpaired_[key] = {role, shared};
    }
    return recording.attachments.FindOrAdd<std::vector<std::shared_ptr<Shared>>>().emplace_back(shared)->slot;
  }

 private:
  using Key = std::tuple<VkIndirectCommandsLayoutEXT, VkDeviceAddress, VkDeviceAddress>;
  struct Shared {
    explicit Shared(SlotPool& pool) : lease(pool), slot(lease.Add({})) {}
    SlotLease lease;
    SlotRef slot;
  };

  Mutex mutex_;
  std::map<Key, std::pair<Role, std::weak_ptr<Shared>>> unpaired_ GUARDED_BY(mutex_);
};

// The device's part.
struct GeneratedCommands {
  ObjectMap<VkIndirectCommandsLayoutEXT, const CommandsLayout> layouts;
  ObjectMap<VkIndirectExecutionSetEXT, ExecutionSet> sets;
  PreprocessedSlots preprocessed;
};

// The last token of a layout is its one action.
CommandType TypeOfAction(VkIndirectCommandsTokenTypeEXT token) {
  switch (token) {
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DISPATCH_EXT:
      return CommandType::kDispatch;
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_TRACE_RAYS2_EXT:
      return CommandType::kTraceRays;
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_INDEXED_EXT:
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_INDEXED_COUNT_EXT:
      return CommandType::kDrawIndexed;
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_MESH_TASKS_EXT:
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_MESH_TASKS_COUNT_EXT:
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_MESH_TASKS_NV_EXT:
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_MESH_TASKS_COUNT_NV_EXT:
      return CommandType::kDrawMesh;
    default:
      return CommandType::kDraw;
  }
}

// Where the slot's address is among the bytes that a token pushes into. Nothing if it doesn't push.
std::optional<uint32_t> TailFor(VkIndirectCommandsTokenTypeEXT token, const DeviceTraits& traits) {
  switch (token) {
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_CONSTANT_EXT:
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_SEQUENCE_INDEX_EXT:
      return TailOffset(traits.push_constant_bytes);
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_DATA_EXT:
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_DATA_SEQUENCE_INDEX_EXT:
      return TailOffset(traits.push_data_bytes);
    default:
      return std::nullopt;
  }
}

// Returns a null handle if no token reaches the tail.
VkIndirectCommandsLayoutEXT CreateShortOfTail(const Driver& driver,
                                              VkIndirectCommandsLayoutCreateInfoEXT info) {
  std::vector<VkIndirectCommandsLayoutTokenEXT> tokens;
  std::vector<VkIndirectCommandsPushConstantTokenEXT> cut;
  cut.reserve(info.tokenCount);  // Tokens point into it.
  for (VkIndirectCommandsLayoutTokenEXT token : std::span(info.pTokens, info.tokenCount)) {
    if (const std::optional<uint32_t> tail = TailFor(token.type, driver.traits)) {
      const VkPushConstantRange range = token.data.pPushConstant->updateRange;
      if (range.offset + range.size > *tail) {
        cut.push_back({{range.stageFlags, range.offset, *tail - std::min(range.offset, *tail)}});
        if (range.offset >= *tail) continue;
        token.data.pPushConstant = &cut.back();
      }
    }
    tokens.push_back(token);
  }
  if (cut.empty()) return VK_NULL_HANDLE;
  info.tokenCount = static_cast<uint32_t>(tokens.size());
  info.pTokens = tokens.data();
  VkIndirectCommandsLayoutEXT handle = VK_NULL_HANDLE;
  Check(driver.next.CreateIndirectCommandsLayoutEXT(driver.device, &info, nullptr, &handle),
        "create a layout of generated commands");
  return handle;
}

VkResult CreateIndirectCommandsLayoutEXT(VkDevice handle, const VkIndirectCommandsLayoutCreateInfoEXT* info,
                                         const VkAllocationCallbacks* allocator,
                                         VkIndirectCommandsLayoutEXT* layout) {
  Device& device = Device::Of(handle);
  const WithWidenedLayout widened(device, *info);
  auto state =
      std::make_shared<CommandsLayout>(CommandsLayout{TypeOfAction(info->pTokens[info->tokenCount - 1].type),
                                                      CreateShortOfTail(device.driver(), widened.info())});
  const VkResult result =
      device.next().CreateIndirectCommandsLayoutEXT(handle, &widened.info(), allocator, layout);
  if (result == VK_SUCCESS) {
    device.part<GeneratedCommands>().layouts.Insert(*layout, std::move(state));
  } else {
    device.next().DestroyIndirectCommandsLayoutEXT(handle, state->short_of_tail, nullptr);
  }
  return result;
}

void DestroyIndirectCommandsLayoutEXT(VkDevice handle, VkIndirectCommandsLayoutEXT layout,
                                      const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  if (const auto state = device.part<GeneratedCommands>().layouts.Erase(layout))
    device.next().DestroyIndirectCommandsLayoutEXT(handle, state->short_of_tail, nullptr);
  device.next().DestroyIndirectCommandsLayoutEXT(handle, layout, allocator);
}

// The memory must do for either version of the layout.
void GetGeneratedCommandsMemoryRequirementsEXT(VkDevice handle,
                                               const VkGeneratedCommandsMemoryRequirementsInfoEXT* info,
                                               VkMemoryRequirements2* requirements) {
  Device& device = Device::Of(handle);
  device.next().GetGeneratedCommandsMemoryRequirementsEXT(handle, info, requirements);
  VkGeneratedCommandsMemoryRequirementsInfoEXT other = *info;
  other.indirectCommandsLayout =
      device.part<GeneratedCommands>().layouts.Find(info->indirectCommandsLayout)->short_of_tail;
  if (other.indirectCommandsLayout == VK_NULL_HANDLE) return;
  VkMemoryRequirements2 more{VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
  device.next().GetGeneratedCommandsMemoryRequirementsEXT(handle, &other, &more);
  VkMemoryRequirements& both = requirements->memoryRequirements;
  both.size = std::max(both.size, more.memoryRequirements.size);
  both.alignment = std::max(both.alignment, more.memoryRequirements.alignment);
}

VkResult CreateIndirectExecutionSetEXT(VkDevice handle, const VkIndirectExecutionSetCreateInfoEXT* info,
                                       const VkAllocationCallbacks* allocator,
                                       VkIndirectExecutionSetEXT* set) {
  Device& device = Device::Of(handle);
  const Pipelines& pipelines = device.part<Pipelines>();
  auto state = std::make_shared<ExecutionSet>();
  VkIndirectExecutionSetCreateInfoEXT widened = *info;
  VkIndirectExecutionSetShaderInfoEXT& objects = state->shader_info();
  if (info->type == VK_INDIRECT_EXECUTION_SET_INFO_TYPE_PIPELINES_EXT) {
    state->Add(pipelines.pipelines.Find(info->info.pPipelineInfo->initialPipeline));
  } else {
    objects = *info->info.pShaderInfo;
    for (VkShaderEXT shader : std::span(objects.pInitialShaders, objects.shaderCount))
      state->Add(pipelines.shader_objects.Find(shader));
    state->shaders()->needs().push_layout->WriteRangesTo(objects);
    widened.info.pShaderInfo = &objects;
  }
  const VkResult result = device.next().CreateIndirectExecutionSetEXT(handle, &widened, allocator, set);
  if (result == VK_SUCCESS) device.part<GeneratedCommands>().sets.Insert(*set, std::move(state));
  return result;
}

void DestroyIndirectExecutionSetEXT(VkDevice handle, VkIndirectExecutionSetEXT set,
                                    const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  device.part<GeneratedCommands>().sets.Erase(set);
  device.next().DestroyIndirectExecutionSetEXT(handle, set, allocator);
}

template <typename Write, auto kNext, auto kMember, auto kKnown>
void UpdateExecutionSet(VkDevice handle, VkIndirectExecutionSetEXT set, uint32_t count, const Write* writes) {
  Device& device = Device::Of(handle);
  (device.next().*kNext)(handle, set, count, writes);
  device.Guard([&] {
    const auto state = device.part<GeneratedCommands>().sets.Find(set);
    for (const Write& write : std::span(writes, count))
      state->Add((device.part<Pipelines>().*kKnown).Find(write.*kMember));
  });
}

// One preprocessing or execution, as the driver is to get it.
class Generation {
 public:
  // `commands` holds the state that the sequences start from.
  Generation(CommandBuffer& commands, const VkGeneratedCommandsInfoEXT& info)
      : device_(commands.device()), part_(device_.part<GeneratedCommands>()), original_(info), info_(info) {
    const auto layout = part_.layouts.Find(info.indirectCommandsLayout);
    work_ = {layout->type, true};
    const auto set = part_.sets.Find(info.indirectExecutionSet);
    shaders_ = set ? commands.Keep(set->shaders()) : commands.BoundFor(work_.type);
    if (needs_slot() && layout->short_of_tail != VK_NULL_HANDLE)
      info_.indirectCommandsLayout = layout->short_of_tail;
  }

  const VkGeneratedCommandsInfoEXT* info() const { return &info_; }
  const Work& work() const { return work_; }
  const ShaderSet* shaders() const { return shaders_; }
  // Whether some shader needs the bytes that were cut from the tokens.
  bool is_cut_short() const {
    return info_.indirectCommandsLayout != original_.indirectCommandsLayout && shaders_->needs().pins_tail;
  }

  // With no memory for a slot, the shaders merely don't log.
  SlotRef SharedSlot(PreprocessedSlots::Role role, const CommandBuffer& owner) const {
    SlotRef slot;
    if (!needs_slot() || !owner.recording()) return slot;
    device_.Guard([&] {
      slot = part_.preprocessed.Take(role, original_, device_.part<Pipelines>().slots, *owner.recording());
    });
    return slot;
  }

 private:
  bool needs_slot() const { return shaders_ != nullptr && shaders_->needs().needs_slot(); }

  Device& device_;
  GeneratedCommands& part_;
  const VkGeneratedCommandsInfoEXT& original_;
  VkGeneratedCommandsInfoEXT info_;
  Work work_;
  const ShaderSet* shaders_ = nullptr;
};

void CmdPreprocessGeneratedCommandsEXT(VkCommandBuffer handle, const VkGeneratedCommandsInfoEXT* info,
                                       VkCommandBuffer state_handle) {
  CommandBuffer& state = CommandBuffer::Of(state_handle);
  const Generation generation(state, *info);
  state.WithSlot(
      generation.shaders(),
      [&] { state.next().CmdPreprocessGeneratedCommandsEXT(handle, generation.info(), state_handle); },
      generation.SharedSlot(PreprocessedSlots::Role::kPreprocess, CommandBuffer::Of(handle)));
}

void CmdExecuteGeneratedCommandsEXT(VkCommandBuffer handle, VkBool32 is_preprocessed,
                                    const VkGeneratedCommandsInfoEXT* info) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  const Generation generation(commands, *info);
  if (generation.is_cut_short())
    return commands.ReportContestedTail(*generation.shaders()->needs().push_layout);
  std::optional<SlotRef> slot;
  if (is_preprocessed) slot = generation.SharedSlot(PreprocessedSlots::Role::kExecute, commands);
  commands.Notify(&CommandObserver::OnIndirectAddress,
                  VkDeviceAddressRangeKHR{info->indirectAddress, sizeof(uint32_t)});
  if (info->sequenceCountAddress != 0) {
    commands.Notify(&CommandObserver::OnIndirectAddress,
                    VkDeviceAddressRangeKHR{info->sequenceCountAddress, sizeof(uint32_t)});
  }
  commands.RecordWork(
      generation.work(), generation.shaders(),
      [&] { commands.next().CmdExecuteGeneratedCommandsEXT(handle, is_preprocessed, generation.info()); },
      slot);
  commands.Notify(&CommandObserver::OnWorkRecorded, generation.work());
}

}  // namespace

Hooks GeneratedCommandHooks() {
  using PipelineWrite = VkWriteIndirectExecutionSetPipelineEXT;
  using ShaderWrite = VkWriteIndirectExecutionSetShaderEXT;
  return {
      SHADERLOG_HOOK(CreateIndirectCommandsLayoutEXT),
      SHADERLOG_HOOK(DestroyIndirectCommandsLayoutEXT),
      SHADERLOG_HOOK(GetGeneratedCommandsMemoryRequirementsEXT),
      SHADERLOG_HOOK(CreateIndirectExecutionSetEXT),
      SHADERLOG_HOOK(DestroyIndirectExecutionSetEXT),
      SHADERLOG_HOOK_AS(
          UpdateIndirectExecutionSetPipelineEXT,
          UpdateExecutionSet<PipelineWrite, &DeviceFunctions::UpdateIndirectExecutionSetPipelineEXT,
                             &PipelineWrite::pipeline, &Pipelines::pipelines>),
      SHADERLOG_HOOK_AS(UpdateIndirectExecutionSetShaderEXT,
                        UpdateExecutionSet<ShaderWrite, &DeviceFunctions::UpdateIndirectExecutionSetShaderEXT,
                                           &ShaderWrite::shader, &Pipelines::shader_objects>),
      SHADERLOG_HOOK(CmdPreprocessGeneratedCommandsEXT),
      SHADERLOG_HOOK(CmdExecuteGeneratedCommandsEXT),
  };
}

void InstallGeneratedCommands(Device& device) {
  device.AddPart<GeneratedCommands>();
  device.AddHooks(GeneratedCommandHooks());
}

}  // namespace shaderlog::agent
