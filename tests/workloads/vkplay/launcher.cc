#include "tests/workloads/vkplay/launcher.h"

#include <cstddef>

namespace vkplay {
namespace {

constexpr uint32_t kVertices = 3;
// The commands that read a count allow two draws, and are told to do one.
constexpr uint32_t kMaxDraws = 2;

struct Arguments {
  uint32_t indices[kVertices];  // First: lavapipe 22 draws nothing indirectly from indices at an offset.
  std::array<uint32_t, 3> groups[kMaxDraws];  // Dispatches, mesh draws and traces all take three numbers.
  VkDrawIndirectCommand draws[kMaxDraws];
  VkDrawIndexedIndirectCommand indexed_draws[kMaxDraws];
  uint32_t count;
};

constexpr VkDeviceSize kGroupsAt = offsetof(Arguments, groups);
constexpr VkDeviceSize kDrawsAt = offsetof(Arguments, draws);
constexpr VkDeviceSize kIndexedDrawsAt = offsetof(Arguments, indexed_draws);
constexpr VkDeviceSize kCountAt = offsetof(Arguments, count);
constexpr VkDeviceSize kIndicesAt = offsetof(Arguments, indices);

bool IsIndexed(Call call) {
  return call == Call::kIndexed || call == Call::kIndexedIndirect || call == Call::kIndexedCount ||
         call == Call::kMultiIndexed;
}

}  // namespace

Launcher::Launcher(const Device& device, const Layout& layout, const Pass& pass,
                   std::span<const Shader> shaders, uint32_t count)
    : device_(device), plan_(device.plan()), program_(MakeProgram(device, layout, pass, shaders)) {
  VkBufferUsageFlags usage = VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT;
  if (plan_.traces() || plan_.by_address) usage |= kAddressed;
  arguments_ = Buffer(device, {sizeof(Arguments), usage});
  const VkDrawIndirectCommand draw{kVertices, plan_.draw_instances};
  const VkDrawIndexedIndirectCommand indexed{kVertices, plan_.draw_instances};
  *arguments_.data<Arguments>() = {
      {2, 0, 1}, {plan_.groups, plan_.groups}, {draw, draw}, {indexed, indexed}, 1};
  if (!plan_.initial_shaders.empty()) initial_ = MakeProgram(device, layout, pass, plan_.initial_shaders);
  if (plan_.call == Call::kGenerated) generated_.emplace(device, layout, program_, initial_, count);
}

void Launcher::Bind(VkCommandBuffer commands) const {
  BindProgram(device_, initial_ ? *initial_ : program_, commands);
  if (IsIndexed(plan_.call)) vkCmdBindIndexBuffer(commands, arguments_, kIndicesAt, VK_INDEX_TYPE_UINT32);
}

void Launcher::Launch(VkCommandBuffer commands, VkCommandBuffer prologue, uint32_t index) const {
  if (initial_ && index > 0) Bind(commands);  // An execution set leaves the bound shaders undefined.
  if (generated_) return generated_->Execute(commands, prologue, index);
  if (plan_.by_address) return LaunchByAddress(commands);
  if (plan_.traces()) return Trace(commands);
  if (plan_.meshes()) return DrawMeshes(commands);
  if (plan_.draws()) return Draw(commands);
  Dispatch(commands);
}

void Launcher::Dispatch(VkCommandBuffer commands) const {
  const auto [x, y, z] = plan_.groups;
  if (plan_.call == Call::kIndirect) return vkCmdDispatchIndirect(commands, arguments_, kGroupsAt);
  if (plan_.call == Call::kFuture) {
    using Command =
        void (*)(VkCommandBuffer, float, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t);
    return reinterpret_cast<Command>(FindCommand(device_, "vkCmdDispatchFutureEXT"))(commands, 0.5F, 0, 0, 0,
                                                                                     x, y, z);
  }
  if (!plan_.base) return vkCmdDispatch(commands, x, y, z);
  const auto [base_x, base_y, base_z] = *plan_.base;
  vkCmdDispatchBase(commands, base_x, base_y, base_z, x, y, z);
}

void Launcher::Draw(VkCommandBuffer commands) const {
  static constexpr VkMultiDrawInfoEXT kMulti[] = {{0, kVertices}, {0, kVertices}};
  static constexpr VkMultiDrawIndexedInfoEXT kMultiIndexed[] = {{0, kVertices, 0}, {0, kVertices, 0}};
  const uint32_t instances = plan_.draw_instances;
  switch (plan_.call) {
    case Call::kIndirect:
      return vkCmdDrawIndirect(commands, arguments_, kDrawsAt, 1, 0);
    case Call::kCount:
      return VK_FN(device_, vkCmdDrawIndirectCountKHR)(commands, arguments_, kDrawsAt, arguments_, kCountAt,
                                                       kMaxDraws, sizeof(VkDrawIndirectCommand));
    case Call::kIndexed:
      return vkCmdDrawIndexed(commands, kVertices, instances, 0, 0, 0);
    case Call::kIndexedIndirect:
      return vkCmdDrawIndexedIndirect(commands, arguments_, kIndexedDrawsAt, 1, 0);
    case Call::kIndexedCount:
      return VK_FN(device_, vkCmdDrawIndexedIndirectCountKHR)(commands, arguments_, kIndexedDrawsAt,
                                                              arguments_, kCountAt, kMaxDraws,
                                                              sizeof(VkDrawIndexedIndirectCommand));
    case Call::kMulti:
      return VK_FN(device_, vkCmdDrawMultiEXT)(commands, Count(kMulti), kMulti, instances, 0,
                                               sizeof(kMulti[0]));
    case Call::kMultiIndexed:
      return VK_FN(device_, vkCmdDrawMultiIndexedEXT)(commands, Count(kMultiIndexed), kMultiIndexed,
                                                      instances, 0, sizeof(kMultiIndexed[0]), nullptr);
    default:
      return vkCmdDraw(commands, kVertices * plan_.triangles, instances, 0, 0);
  }
}

void Launcher::DrawMeshes(VkCommandBuffer commands) const {
  const auto [x, y, z] = plan_.groups;
  switch (plan_.call) {
    case Call::kIndirect:
      return VK_FN(device_, vkCmdDrawMeshTasksIndirectEXT)(commands, arguments_, kGroupsAt, 1, 0);
    case Call::kCount:
      return VK_FN(device_, vkCmdDrawMeshTasksIndirectCountEXT)(commands, arguments_, kGroupsAt, arguments_,
                                                                kCountAt, kMaxDraws, sizeof(plan_.groups));
    default:
      return VK_FN(device_, vkCmdDrawMeshTasksEXT)(commands, x, y, z);
  }
}

void Launcher::LaunchByAddress(VkCommandBuffer commands) const {
  const VkDeviceAddress base = arguments_.address();
  constexpr VkAddressCommandFlagsKHR kFlags = VK_ADDRESS_COMMAND_FULLY_BOUND_BIT_KHR;
  if (!plan_.draws()) {
    const VkDispatchIndirect2InfoKHR info{VK_STRUCTURE_TYPE_DISPATCH_INDIRECT_2_INFO_KHR,
                                          nullptr,
                                          {base + kGroupsAt, sizeof(plan_.groups)},
                                          kFlags};
    return VK_FN(device_, vkCmdDispatchIndirect2KHR)(commands, &info);
  }
  VkStridedDeviceAddressRangeKHR draws{base + kDrawsAt, sizeof(Arguments::draws)};
  if (IsIndexed(plan_.call)) draws = {base + kIndexedDrawsAt, sizeof(Arguments::indexed_draws)};
  if (plan_.meshes()) draws = {base + kGroupsAt, sizeof(Arguments::groups)};
  draws.stride = draws.size / kMaxDraws;
  if (plan_.call == Call::kCount || plan_.call == Call::kIndexedCount) {
    const VkDrawIndirectCount2InfoKHR info{VK_STRUCTURE_TYPE_DRAW_INDIRECT_COUNT_2_INFO_KHR,
                                           nullptr,
                                           draws,
                                           kFlags,
                                           {base + kCountAt, sizeof(uint32_t)},
                                           kFlags,
                                           kMaxDraws};
    if (plan_.meshes()) return VK_FN(device_, vkCmdDrawMeshTasksIndirectCount2EXT)(commands, &info);
    if (IsIndexed(plan_.call)) return VK_FN(device_, vkCmdDrawIndexedIndirectCount2KHR)(commands, &info);
    return VK_FN(device_, vkCmdDrawIndirectCount2KHR)(commands, &info);
  }
  const VkDrawIndirect2InfoKHR info{VK_STRUCTURE_TYPE_DRAW_INDIRECT_2_INFO_KHR, nullptr, draws, kFlags, 1};
  if (plan_.meshes()) return VK_FN(device_, vkCmdDrawMeshTasksIndirect2EXT)(commands, &info);
  if (IsIndexed(plan_.call)) return VK_FN(device_, vkCmdDrawIndexedIndirect2KHR)(commands, &info);
  VK_FN(device_, vkCmdDrawIndirect2KHR)(commands, &info);
}

void Launcher::Trace(VkCommandBuffer commands) const {
  const auto& [buffer, generation, miss, hit, callable] = program_.table;
  if (plan_.call == Call::kIndirect) {
    return VK_FN(device_, vkCmdTraceRaysIndirectKHR)(commands, &generation, &miss, &hit, &callable,
                                                     arguments_.address() + kGroupsAt);
  }
  const auto [x, y, z] = plan_.groups;
  VK_FN(device_, vkCmdTraceRaysKHR)(commands, &generation, &miss, &hit, &callable, x, y, z);
}

}  // namespace vkplay
