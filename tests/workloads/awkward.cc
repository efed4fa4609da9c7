// Plays vkplay's work at the moments when a layer least expects it.
//
//   awkward at-exit VKPLAY_ARGUMENT...
//     Plays once, and kLatePlays times more from an exit handler that is older than the device.
//   awkward exit-beside-destroy VKPLAY_ARGUMENT...
//     Plays, and then exits while another thread destroys the device.
//   awkward from-callback VKPLAY_ARGUMENT...
//     The first message's callback waits while another thread submits. Needs --wait-before-signal, so that no
//     message comes within a submit.
//   awkward beside-submit VKPLAY_ARGUMENT...
//     Waits for a signal that another thread submits after the work, prints how many messages have come, and
//     makes a fence. Needs --wait=timeline --no-last-wait --count.
//   awkward on-request VKPLAY_ARGUMENT...
//     Does what each line of its input says, then repeats the line. See Obey. At the end it destroys its
//     device, and fails if anything has used or closed the descriptors that it has opened.
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <map>
#include <string>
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

[[noreturn]] void ExitBesideDestroy(const Plan& plan, const Instance& instance) {
  static std::thread destroyer;
  VkPhysicalDevice gpu = instance.FirstGpu();
  std::atexit([] { destroyer.join(); });  // After the layer's handler, and before the driver's.
  auto device = std::make_unique<Device>(instance, gpu, plan);
  Player(*device, device->queues().front()).Play();
  std::atomic<bool> has_begun = false;
  destroyer = std::thread([&] {
    has_begun = true;
    device.reset();
  });
  while (!has_begun) std::this_thread::yield();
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

void WaitBesideSubmit(const Plan& plan, const Instance& instance, const std::atomic<uint64_t>& messages) {
  Device device(instance, instance.FirstGpu(), plan);
  Player player(device, device.queues().front());
  const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                       VK_SEMAPHORE_TYPE_TIMELINE};
  const auto done = VK_CREATE(device, Semaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type});
  const uint64_t value = 1;
  player.Play();
  std::thread submitter([&] {
    const VkTimelineSemaphoreSubmitInfo values{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                               .signalSemaphoreValueCount = 1,
                                               .pSignalSemaphoreValues = &value};
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .pNext = &values,
                            .signalSemaphoreCount = 1,
                            .pSignalSemaphores = done.address()};
    VK_CHECK(vkQueueSubmit(device.queues().front().handle, 1, &info, VK_NULL_HANDLE));
  });
  const VkSemaphoreWaitInfo wait{
      VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, done.address(), &value};
  VK_CHECK(vkWaitSemaphores(device, &wait, UINT64_MAX));
  std::printf("awkward: %" PRIu64 " messages by the end of the wait\n", messages.load());
  const auto fence = VK_CREATE(device, Fence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  submitter.join();
  VK_CHECK(vkDeviceWaitIdle(device));
}

// Descriptors of the program's own, under numbers that were somebody else's.
class Decoys {
 public:
  static constexpr int kMaxNumber = 1024;

  // Closes all above stderr, and returns their numbers.
  std::vector<int> CloseAll() {
    Check();
    std::vector<int> numbers;
    for (int fd = STDERR_FILENO + 1; fd < kMaxNumber; ++fd) {
      if (fcntl(fd, F_GETFD) >= 0) numbers.push_back(fd);
    }
    closefrom(STDERR_FILENO + 1);
    readers_.clear();
    return numbers;
  }

  // A socket is never ready to be read, and a file always is.
  void Open(int number, bool as_socket) {
    std::array<int, 2> ends{};
    if (as_socket) {
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data());
    } else {
      ends[0] = memfd_create("decoy", 0);
      ends[1] = dup(ends[0]);
    }
    readers_[number] = fcntl(ends[1], F_DUPFD, kMaxNumber - 100);
    close(ends[1]);
    if (ends[0] == number) return;
    dup2(ends[0], number);
    close(ends[0]);
  }

  void Check() const {
    for (const auto& [number, reader] : readers_) {
      char byte = 0;
      const bool is_unused =
          lseek(reader, 0, SEEK_END) == 0 || (recv(reader, &byte, 1, 0) < 0 && errno == EAGAIN);
      if (!is_unused || fcntl(number, F_GETFD) < 0)
        Reject("descriptor " + std::to_string(number) + " was touched");
    }
  }

 private:
  std::map<int, int> readers_;
};

void Obey(const std::string& request, Player& player, Decoys& decoys) {
  if (request == "play") {
    player.Play();
  } else if (request == "shutdown") {
    for (int fd = STDERR_FILENO + 1; fd < Decoys::kMaxNumber; ++fd) shutdown(fd, SHUT_RDWR);
  } else if (request == "close") {
    decoys.CloseAll();
  } else if (request == "replace-with-files" || request == "replace-with-sockets") {
    for (const int number : decoys.CloseAll()) {
      if (number < Decoys::kMaxNumber - 100) decoys.Open(number, request == "replace-with-sockets");
    }
  } else if (request == "replace-first-256") {
    for (int fd = STDERR_FILENO + 1; fd < 256; ++fd) close(fd);
    for (int fd = STDERR_FILENO + 1; fd < 64; ++fd) decoys.Open(fd, false);
  } else if (request == "replace-stderr") {
    decoys.Open(STDERR_FILENO, false);
  } else if (request == "forbid-descriptors") {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = STDERR_FILENO + 1;
    setrlimit(RLIMIT_NOFILE, &limit);
  } else if (request == "fork") {  // The child lives for as long as anyone can write to the input.
    if (fork() != 0) return;
    decoys.Check();
    pollfd ended{STDIN_FILENO, 0};
    poll(&ended, 1, -1);
    _exit(0);
  } else if (request == "exec") {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    execlp("sh", "sh", "-c", "echo exec; read line", nullptr);
  } else {
    Reject("there is no request " + request);
  }
}

void PlayOnRequest(const Plan& plan, const Instance& instance) {
  Decoys decoys;
  {
    Device device(instance, instance.FirstGpu(), plan);
    Player player(device, device.queues().front());
    for (std::string request; std::getline(std::cin, request); std::cout << request << '\n' << std::flush)
      Obey(request, player, decoys);
  }
  decoys.Check();
}

void Run(std::span<char* const> arguments) {
  if (arguments.empty()) Reject("give a mode, and then vkplay's arguments");
  const std::string mode = arguments.front();
  const Plan plan(ParseOptions(arguments.subspan(1)));
  std::atomic<uint64_t> messages = 0;
  const Instance instance(plan, messages);
  if (mode == "at-exit") PlayAtExit(plan, instance);
  if (mode == "exit-beside-destroy") ExitBesideDestroy(plan, instance);
  if (mode == "from-callback") return SubmitFromCallback(plan, instance);
  if (mode == "beside-submit") return WaitBesideSubmit(plan, instance, messages);
  if (mode == "on-request") return PlayOnRequest(plan, instance);
  Reject("there is no mode " + mode);
}

}  // namespace
}  // namespace vkplay

int main(int argc, char** argv) { vkplay::Run({argv + 1, argv + argc}); }
