#include "tests/workloads/vkplay/vk.h"

#include <cstdio>
#include <cstdlib>

namespace vkplay {
namespace {

[[noreturn]] void Stop(int status, const std::string& why) {
  std::fprintf(stderr, "vkplay: %s\n", why.c_str());
  std::exit(status);
}

PFN_vkVoidFunction Found(PFN_vkVoidFunction command, const char* name) {
  if (!command) Fail(std::string("there is no ") + name);
  return command;
}

}  // namespace

void Reject(const std::string& why) { Stop(2, why); }
void Fail(const std::string& why) { Stop(3, why); }
void Skip(const std::string& why) { Stop(77, "skipped: " + why); }

void Check(VkResult result, const char* call) {
  if (result != VK_SUCCESS) Fail(std::string(call) + ": " + std::to_string(result));
}

PFN_vkVoidFunction FindCommand(VkInstance parent, const char* name) {
  return Found(vkGetInstanceProcAddr(parent, name), name);
}

PFN_vkVoidFunction FindCommand(VkDevice parent, const char* name) {
  return Found(vkGetDeviceProcAddr(parent, name), name);
}

Owned<VkCommandPool> MakeCommandPool(VkDevice device) {
  return VK_CREATE(device, CommandPool, {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO});
}

VkCommandBuffer AllocateCommands(VkDevice device, VkCommandPool pool, VkCommandBufferLevel level) {
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool, level,
                                         1};
  VkCommandBuffer commands{};
  VK_CHECK(vkAllocateCommandBuffers(device, &info, &commands));
  return commands;
}

void BeginCommands(VkCommandBuffer commands, VkCommandBufferUsageFlags usage,
                   const VkCommandBufferInheritanceInfo* inherited) {
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, usage, inherited};
  VK_CHECK(vkBeginCommandBuffer(commands, &info));
}

void Barrier(VkCommandBuffer commands, Access before, Access after) {
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, before.kinds, after.kinds};
  vkCmdPipelineBarrier(commands, before.stages, after.stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

}  // namespace vkplay
