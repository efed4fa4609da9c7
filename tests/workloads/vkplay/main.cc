// vkplay: an ordinary Vulkan program that knows nothing about shaderlog.
// It runs the given SPIR-V in the ways real programs do, then prints its time and a checksum of its buffers.
//
// Shaders see the last descriptor set, with storage buffers at bindings 0 and 1 (--words uints each; binding
// 0 starts as 0, 1, 2..., binding 1 as zeros), and push constants {command, frame, ..., last = 0xC0FFEE}.
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <thread>

#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/instance.h"
#include "tests/workloads/vkplay/plan.h"
#include "tests/workloads/vkplay/player.h"

namespace vkplay {
namespace {

// Gathered over all cycles and players.
struct Report {
  std::optional<uint32_t> checksum;
  std::atomic<uint64_t> printf_messages = 0;
  Milliseconds total_time{};        // From the first frame until the devices are destroyed.
  Milliseconds first_frame_time{};  // From when the devices have been made until the first frame ends.
  std::vector<Milliseconds> frame_times;
  std::string device_name;
};

// Runs task(0) on this thread and the others on a thread each, and waits for them all.
void InParallel(size_t count, const std::function<void(size_t)>& task) {
  std::vector<std::jthread> threads;
  for (size_t i = 1; i < count; ++i) threads.emplace_back(task, i);
  task(0);
}

[[noreturn]] void Die(Death death, const std::deque<Device>& devices) {
  if (death == Death::kKill) std::raise(SIGKILL);
  if (death == Death::kSegv) std::raise(SIGSEGV);
  if (death == Death::kExit) _exit(0);
  if (death == Death::kDestroy) {
    // Invalid, since the device's objects are still there, but programs do it.
    for (const Device& device : devices) vkDestroyDevice(device, nullptr);
  }
  std::exit(0);  // What returning from main does, but with nothing destroyed on the way there.
}

void RunCycle(const Plan& plan, bool is_last, Report& report) {
  std::deque<Instance> instances;
  std::deque<Device> devices;
  for (uint32_t i = 0; i < plan.instances; ++i) {
    const Instance& instance = instances.emplace_back(plan, report.printf_messages);
    for (uint32_t j = 0; j < plan.devices; ++j) devices.emplace_back(instance, instance.FirstGpu(), plan);
  }
  report.device_name = devices.front().properties().deviceName;

  const Clock::time_point ready = Clock::now();
  std::vector<std::unique_ptr<Player>> players(plan.players());
  InParallel(players.size(), [&](size_t i) {
    Device& device = devices[i % devices.size()];
    players[i] = std::make_unique<Player>(device, device.queues()[i / devices.size() % plan.queues]);
  });
  const Clock::time_point start = Clock::now();
  InParallel(players.size(), [&](size_t i) { players[i]->Play(); });
  if (plan.die && is_last) Die(*plan.die, devices);

  for (const Device& device : devices) VK_CHECK(vkDeviceWaitIdle(device));
  for (const std::unique_ptr<Player>& player : players) {
    // One checksum stands as it is. The increment keeps equal ones from cancelling out.
    const uint32_t checksum = player->Checksum();
    report.checksum = report.checksum ? Fold(*report.checksum + 1, checksum) : checksum;
    std::ranges::copy(player->frame_times(), std::back_inserter(report.frame_times));
  }
  report.first_frame_time = start - ready + players.front()->frame_times().front();
  players.clear();
  devices.clear();
  report.total_time += Clock::now() - start;
}

void Run(const Plan& plan) {
  Report report;
  for (uint32_t cycle = 1; cycle <= plan.cycles; ++cycle) RunCycle(plan, cycle == plan.cycles, report);
  std::ranges::sort(report.frame_times);
  std::printf("vkplay: checksum=%08x messages=%" PRIu64
              " total_ms=%.2f median_frame_ms=%.4f first_frame_ms=%.2f device=%s\n",
              report.checksum.value_or(0), report.printf_messages.load(), report.total_time.count(),
              report.frame_times[report.frame_times.size() / 2].count(), report.first_frame_time.count(),
              report.device_name.c_str());
}

}  // namespace
}  // namespace vkplay

int main(int argc, char** argv) { vkplay::Run(vkplay::Plan(vkplay::ParseOptions({argv + 1, argv + argc}))); }
