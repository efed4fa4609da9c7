// The commands that run the bound shaders.
#include "agent/layer/commands/commands.h"

namespace shaderlog::agent {
namespace {

using enum CommandType;

// These describe a command from its arguments, less the command buffer.
template <CommandType kType>
constexpr auto kIndirect = [](auto...) {
  return Work{kType, true};
};

template <CommandType kType>
constexpr auto kGrid = [](uint32_t x, uint32_t y, uint32_t z) {
  return Work{kType, false, {x, y, z}};
};

template <CommandType kType>
constexpr auto kCountAndInstances = [](uint32_t count, uint32_t instances, auto...) {
  return Work{kType, false, {count, instances, 0}};
};

constexpr auto kGridFromBase = [](uint32_t base_x, uint32_t base_y, uint32_t base_z, uint32_t x, uint32_t y,
                                  uint32_t z) {
  return Work{kDispatch, false, {x, y, z}, {base_x, base_y, base_z}};
};

constexpr auto kTaskCount = [](uint32_t count, uint32_t) { return Work{kDrawMesh, false, {count, 1, 1}}; };

constexpr auto kLaunch = [](auto, auto, auto, auto, uint32_t x, uint32_t y, uint32_t z) {
  return Work{kTraceRays, false, {x, y, z}};
};

template <CommandType kType, auto kCount>
constexpr auto kMulti = []<typename Draw>(uint32_t draws, const Draw* first, uint32_t instances, uint32_t,
                                          uint32_t stride, auto...) {
  uint32_t count = 0;
  for (size_t i = 0; i < draws; ++i) {
    count += reinterpret_cast<const Draw*>(reinterpret_cast<const char*>(first) + i * stride)->*kCount;
  }
  return Work{kType, false, {count, instances, 0}};
};

// The least that the arguments of any kind of draw take.
constexpr VkDeviceSize kLeastDrawBytes = sizeof(VkDrawMeshTasksIndirectCommandNV);

// These tell observers where an indirect command reads its size: the start of its first arguments, and its
// count.
void NotifyOfArguments(CommandBuffer& /*commands*/, auto... /*none*/) {}

void NotifyOfArguments(CommandBuffer& commands, VkBuffer buffer, VkDeviceSize offset) {
  commands.Notify(&CommandObserver::OnIndirectArguments,
                  VkDescriptorBufferInfo{buffer, offset, sizeof(VkDispatchIndirectCommand)});
}

void NotifyOfArguments(CommandBuffer& commands, VkBuffer buffer, VkDeviceSize offset, uint32_t draws,
                       uint32_t /*stride*/) {
  if (draws != 0)
    commands.Notify(&CommandObserver::OnIndirectArguments,
                    VkDescriptorBufferInfo{buffer, offset, kLeastDrawBytes});
}

void NotifyOfArguments(CommandBuffer& commands, VkBuffer buffer, VkDeviceSize offset, VkBuffer counts,
                       VkDeviceSize count_offset, uint32_t most_draws, uint32_t stride) {
  NotifyOfArguments(commands, buffer, offset, most_draws, stride);
  commands.Notify(&CommandObserver::OnIndirectArguments,
                  VkDescriptorBufferInfo{counts, count_offset, sizeof(uint32_t)});
}

void NotifyOfArguments(CommandBuffer& commands, const VkDispatchIndirect2InfoKHR* info) {
  commands.Notify(&CommandObserver::OnIndirectAddress,
                  VkDeviceAddressRangeKHR{info->addressRange.address, sizeof(VkDispatchIndirectCommand)});
}

void NotifyOfArguments(CommandBuffer& commands, const VkDrawIndirect2InfoKHR* info) {
  if (info->drawCount != 0)
    commands.Notify(&CommandObserver::OnIndirectAddress,
                    VkDeviceAddressRangeKHR{info->addressRange.address, kLeastDrawBytes});
}

void NotifyOfArguments(CommandBuffer& commands, const VkDrawIndirectCount2InfoKHR* info) {
  if (info->maxDrawCount != 0)
    commands.Notify(&CommandObserver::OnIndirectAddress,
                    VkDeviceAddressRangeKHR{info->addressRange.address, kLeastDrawBytes});
  commands.Notify(&CommandObserver::OnIndirectAddress,
                  VkDeviceAddressRangeKHR{info->countAddressRange.address, sizeof(uint32_t)});
}

template <typename Pointer>
struct WorkCommand;

template <typename... Args>
struct WorkCommand<void (*)(VkCommandBuffer, Args...)> {
  template <auto kNext, const auto& kDescribe>
  static void Record(VkCommandBuffer handle, Args... args) {
    CommandBuffer& commands = CommandBuffer::Of(handle);
    const Work work = kDescribe(args...);
    if (work.indirect) NotifyOfArguments(commands, args...);
    commands.RecordWork(work, commands.BoundFor(work.type),
                        [&] { (commands.next().*kNext)(handle, args...); });
    commands.Notify(&CommandObserver::OnWorkRecorded, work);
  }
};

}  // namespace

#define SHADERLOG_WORK(name, ...) \
  SHADERLOG_HOOK_AS(name, &WorkCommand<PFN_vk##name>::Record<&DeviceFunctions::name, __VA_ARGS__>)

Hooks WorkCommandHooks() {
  return {
      SHADERLOG_WORK(CmdDispatch, kGrid<kDispatch>),
      SHADERLOG_WORK(CmdDispatchBase, kGridFromBase),
      SHADERLOG_WORK(CmdDispatchIndirect, kIndirect<kDispatch>),
      SHADERLOG_WORK(CmdDraw, kCountAndInstances<kDraw>),
      SHADERLOG_WORK(CmdDrawIndirect, kIndirect<kDraw>),
      SHADERLOG_WORK(CmdDrawIndirectCount, kIndirect<kDraw>),
      SHADERLOG_WORK(CmdDrawIndirectByteCountEXT, kIndirect<kDraw>),
      SHADERLOG_WORK(CmdDrawMultiEXT, kMulti<kDraw, &VkMultiDrawInfoEXT::vertexCount>),
      SHADERLOG_WORK(CmdDrawIndexed, kCountAndInstances<kDrawIndexed>),
      SHADERLOG_WORK(CmdDrawIndexedIndirect, kIndirect<kDrawIndexed>),
      SHADERLOG_WORK(CmdDrawIndexedIndirectCount, kIndirect<kDrawIndexed>),
      SHADERLOG_WORK(CmdDrawMultiIndexedEXT, kMulti<kDrawIndexed, &VkMultiDrawIndexedInfoEXT::indexCount>),
      SHADERLOG_WORK(CmdDrawMeshTasksEXT, kGrid<kDrawMesh>),
      SHADERLOG_WORK(CmdDrawMeshTasksIndirectEXT, kIndirect<kDrawMesh>),
      SHADERLOG_WORK(CmdDrawMeshTasksIndirectCountEXT, kIndirect<kDrawMesh>),
      SHADERLOG_WORK(CmdDrawMeshTasksNV, kTaskCount),
      SHADERLOG_WORK(CmdDrawMeshTasksIndirectNV, kIndirect<kDrawMesh>),
      SHADERLOG_WORK(CmdDrawMeshTasksIndirectCountNV, kIndirect<kDrawMesh>),
      SHADERLOG_WORK(CmdDispatchIndirect2KHR, kIndirect<kDispatch>),
      SHADERLOG_WORK(CmdDrawIndirect2KHR, kIndirect<kDraw>),
      SHADERLOG_WORK(CmdDrawIndirectCount2KHR, kIndirect<kDraw>),
      SHADERLOG_WORK(CmdDrawIndirectByteCount2EXT, kIndirect<kDraw>),
      SHADERLOG_WORK(CmdDrawIndexedIndirect2KHR, kIndirect<kDrawIndexed>),
      SHADERLOG_WORK(CmdDrawIndexedIndirectCount2KHR, kIndirect<kDrawIndexed>),
      SHADERLOG_WORK(CmdDrawMeshTasksIndirect2EXT, kIndirect<kDrawMesh>),
      SHADERLOG_WORK(CmdDrawMeshTasksIndirectCount2EXT, kIndirect<kDrawMesh>),
      SHADERLOG_WORK(CmdTraceRaysKHR, kLaunch),
      SHADERLOG_WORK(CmdTraceRaysIndirectKHR, kIndirect<kTraceRays>),
      SHADERLOG_WORK(CmdTraceRaysIndirect2KHR, kIndirect<kTraceRays>),
  };
}

}  // namespace shaderlog::agent
