// Plays vkplay's work at the moments when a layer least expects it.
//
//   awkward at-exit VKPLAY_ARGUMENT...
//     Plays once, and kLatePlays times more from an exit handler that is older than the device.
//   awkward from-callback VKPLAY_ARGUMENT...
//     The first message's callback waits while another thread submits. Needs --wait-before-signal, so that no
//     message comes within a submit.
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/instance.h"
#include "tests/workloads/vkplay/plan.h"
#include "tests/workloads/vkplay/player.h"

namespace vkplay {
namespace {

constexpr int kLatePlays = 50;

[[noreturn]] void PlayAtExit(const Plan& plan, const Instance& instance) {
  static Player* late_player = nullptr;
  VkPhysicalDevice gpu = instance.FirstGpu();  // So that the driver's own handlers are older still.
  std::atexit([] {
    for (int i = 0; late_player != nullptr && i < kLatePlays; ++i) late_player->Play();
    std::printf("awkward: played at exit\n");
  });
  Device device(instance, gpu, plan);
  Player player(device, device.queues().front());
  player.Play();
  late_player = &player;
  std::exit(0);
}

VkBool32 SubmitOnce(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                    VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                    const VkDebugUtilsMessengerCallbackDataEXT* /*data*/, void* user) {
  if (VkQueue queue = std::exchange(*static_cast<VkQueue*>(user), nullptr)) {
    std::thread([queue] { VK_CHECK(vkQueueSubmit(queue, 0, nullptr, VK_NULL_HANDLE)); }).join();
    std::printf("awkward: submitted during a callback\n");
  }
  return VK_FALSE;
}

void SubmitFromCallback(const Plan& plan, const Instance& instance) {
  Device device(instance, instance.FirstGpu(), plan);
  Player player(device, device.queues().front());
  VkQueue queue = device.queues().front().handle;
  const VkDebugUtilsMessengerCreateInfoEXT listener{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = SubmitOnce,
      .pUserData = static_cast<void*>(&queue)};
  const auto messenger = VK_CREATE(device.instance(), DebugUtilsMessengerEXT, listener);
  player.Play();
  VK_CHECK(vkDeviceWaitIdle(device));
}

void Run(std::span<char* const> arguments) {
  const std::string_view mode = arguments.empty() ? "" : arguments.front();
  if (mode != "at-exit" && mode != "from-callback") Reject("the first argument is at-exit or from-callback");
  const Plan plan(ParseOptions(arguments.subspan(1)));
  std::atomic<uint64_t> messages = 0;
  const Instance instance(plan, messages);
  if (mode == "at-exit") PlayAtExit(plan, instance);
  SubmitFromCallback(plan, instance);
}

}  // namespace
}  // namespace vkplay

int main(int argc, char** argv) { vkplay::Run({argv + 1, argv + argc}); }
