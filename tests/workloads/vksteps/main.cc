// Records and submits the commands that its arguments spell out, safe or not, and then waits for them.
//
// The buffers are a, b, c and d, and a2, which lies in a's memory. `a.lo` and `a.hi` are a's halves.
// MASKS is STAGE,ACCESS,STAGE,ACCESS.
//
//   touch:FROM,TO                   Dispatches touch.spv; touch.add and so on, a variant
//   indirect:FROM,TO,SIZE           The same, with its size in a buffer. For both, FROM is also the uniforms
//   fill:TO update:TO copy:FROM,TO  Transfers
//   upload:FROM download:TO         Transfers with an image
//   barrier:MASKS[,BUFFER]          A barrier; set-event and wait-event take the same
//   pass-in:MASKS pass-out:MASKS    An empty render pass with that external dependency
//   layout:STAGE,OFFSET,SIZE        From here on, uses a layout with that push range; push:WORD fills it
//   print:BUFFER                    Prints its first word
//   second-api                      From here on, uses the second API for barriers, events and submits
//   secondary primary               Goes into a secondary command buffer, and back
//   wait:VALUE,STAGE signal:VALUE   For the next submit, a timeline; or with value 0, a binary semaphore
//   submit fence idle               Submits; the last two then wait
//   host-signal:VALUE host-wait:VALUE poll-event
#include <array>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/files.h"
#include "tests/workloads/vkplay/instance.h"
#include "tests/workloads/vkplay/plan.h"
#include "tests/workloads/vksteps/props.h"

namespace vkplay {
namespace {

class Stepper {
 public:
  Stepper(const Device& device, VkQueue queue) : device_(device), queue_(queue), props_(device) {
    const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                         VK_SEMAPHORE_TYPE_TIMELINE};
    timeline_ = props_.Keep(VK_CREATE(device, Semaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type}));
    binary_ = props_.Keep(VK_CREATE(device, Semaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO}));
    event_ = props_.Keep(VK_CREATE(device, Event, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO}));
    pool_ = props_.Keep(MakeCommandPool(device));
    BeginPrimary();
  }

  void Take(const std::string& step, const Words& words) {
    if (step == "barrier" || step == "set-event" || step == "wait-event") return Synchronize(step, words);
    if (step == "pass-in" || step == "pass-out") return RunPass(step == "pass-in", words);
    if (Transfer(step, words) || Arrange(step, words) || ActOnHost(step, words)) return;
    props_.Bind(commands_, step == "indirect" ? "touch" : step, words);
    if (step == "indirect") return vkCmdDispatchIndirect(commands_, props_.Range(words.at(2)).buffer, 0);
    vkCmdDispatch(commands_, 1, 1, 1);
  }

 private:
  // These three return whether the step is theirs.
  bool Transfer(const std::string& step, const Words& words) {
    const VkBufferImageCopy texel{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                  .imageExtent = {1, 1, 1}};
    const auto range = [&](size_t index) { return props_.Range(words.at(index)); };
    if (step == "fill") {
      vkCmdFillBuffer(commands_, range(0).buffer, range(0).offset, range(0).range, 0);
    } else if (step == "update") {
      vkCmdUpdateBuffer(commands_, range(0).buffer, range(0).offset, range(0).range,
                        Bytes(kBufferBytes).data());
    } else if (step == "copy") {
      const VkBufferCopy region{range(0).offset, range(1).offset, range(0).range};
      vkCmdCopyBuffer(commands_, range(0).buffer, range(1).buffer, 1, &region);
    } else if (step == "upload") {
      vkCmdCopyBufferToImage(commands_, range(0).buffer, props_.MakeImage(commands_), VK_IMAGE_LAYOUT_GENERAL,
                             1, &texel);
    } else if (step == "download") {
      vkCmdCopyImageToBuffer(commands_, props_.MakeImage(commands_), VK_IMAGE_LAYOUT_GENERAL, range(0).buffer,
                             1, &texel);
    } else {
      return false;
    }
    return true;
  }

  bool Arrange(const std::string& step, const Words& words) {
    const auto number = [&](size_t index) { return static_cast<uint32_t>(std::stoul(words.at(index))); };
    if (step == "second-api") {
      uses_second_api_ = true;
    } else if (step == "layout") {
      const auto stage = words.at(0) == "vertex" ? VK_SHADER_STAGE_VERTEX_BIT : VK_SHADER_STAGE_COMPUTE_BIT;
      props_.UseLayout({stage, number(1), number(2)});
    } else if (step == "push") {
      props_.Push(commands_, number(0));
    } else if (step == "secondary") {
      const VkCommandBufferInheritanceInfo nothing{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
      BeginCommands(commands_ = AllocateCommands(device_, pool_, VK_COMMAND_BUFFER_LEVEL_SECONDARY), 0,
                    &nothing);
    } else if (step == "primary") {
      VK_CHECK(vkEndCommandBuffer(commands_));
      vkCmdExecuteCommands(primary_, 1, &commands_);
      commands_ = primary_;
    } else if (step == "wait" || step == "signal") {
      const uint64_t value = std::stoull(words.at(0));
      VkSemaphoreSubmitInfo& use = step == "wait" ? wait_ : signal_;
      use = {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, value == 0 ? binary_ : timeline_, value,
             MaskOf(words.size() > 1 ? words[1] : "all")};
    } else {
      return false;
    }
    return true;
  }

  bool ActOnHost(const std::string& step, const Words& words) {
    if (step == "submit" || step == "idle") {
      Submit(VK_NULL_HANDLE);
      if (step == "idle") VK_CHECK(vkQueueWaitIdle(queue_));
    } else if (step == "fence") {
      VkFence fence = props_.Keep(VK_CREATE(device_, Fence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}));
      Submit(fence);
      VK_CHECK(vkWaitForFences(device_, 1, &fence, VK_TRUE, UINT64_MAX));
    } else if (step == "host-signal") {
      const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline_,
                                       std::stoull(words.at(0))};
      VK_CHECK(vkSignalSemaphore(device_, &info));
    } else if (step == "host-wait") {
      const uint64_t value = std::stoull(words.at(0));
      const VkSemaphoreWaitInfo info{
          VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline_, &value};
      VK_CHECK(vkWaitSemaphores(device_, &info, UINT64_MAX));
    } else if (step == "print") {
      std::printf("%u\n", props_.FirstWord(words.at(0)));
    } else if (step == "poll-event") {
      while (vkGetEventStatus(device_, event_) == VK_EVENT_RESET) std::this_thread::yield();
    } else {
      return false;
    }
    return true;
  }

  void Synchronize(const std::string& step, const Words& words) {
    const uint32_t from = MaskOf(words.at(0)), flushed = MaskOf(words.at(1));
    const uint32_t to = MaskOf(words.at(2)), shown = MaskOf(words.at(3));
    const uint32_t buffers = words.size() > 4 ? 1 : 0, globals = 1 - buffers;
    const auto [buffer, offset, size] = props_.Range(buffers != 0 ? words[4] : "a");
    if (uses_second_api_) {
      const VkMemoryBarrier2 global{VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, nullptr, from, flushed, to, shown};
      const VkBufferMemoryBarrier2 one{VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER_2,
                                       nullptr,
                                       from,
                                       flushed,
                                       to,
                                       shown,
                                       0,
                                       0,
                                       buffer,
                                       offset,
                                       size};
      const VkDependencyInfo info{
          VK_STRUCTURE_TYPE_DEPENDENCY_INFO, nullptr, 0, globals, &global, buffers, &one};
      if (step == "barrier") return vkCmdPipelineBarrier2(commands_, &info);
      if (step == "set-event") return vkCmdSetEvent2(commands_, event_, &info);
      return vkCmdWaitEvents2(commands_, 1, &event_, &info);
    }
    const VkMemoryBarrier global{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, flushed, shown};
    const VkBufferMemoryBarrier one{
        VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER, nullptr, flushed, shown, 0, 0, buffer, offset, size};
    if (step == "barrier")
      return vkCmdPipelineBarrier(commands_, from, to, 0, globals, &global, buffers, &one, 0, nullptr);
    if (step == "set-event") return vkCmdSetEvent(commands_, event_, from);
    vkCmdWaitEvents(commands_, 1, &event_, from, to, globals, &global, buffers, &one, 0, nullptr);
  }

  void RunPass(bool leads_in, const Words& masks) {
    const VkSubpassDescription subpass{};
    const VkSubpassDependency dependency{leads_in ? VK_SUBPASS_EXTERNAL : 0,
                                         leads_in ? 0 : VK_SUBPASS_EXTERNAL,
                                         MaskOf(masks.at(0)),
                                         MaskOf(masks.at(2)),
                                         MaskOf(masks.at(1)),
                                         MaskOf(masks.at(3))};
    VkRenderPass pass = props_.Keep(VK_CREATE(
        device_, RenderPass,
        {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 0, nullptr, 1, &subpass, 1, &dependency}));
    VkFramebuffer framebuffer = props_.Keep(
        VK_CREATE(device_, Framebuffer,
                  {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass, 0, nullptr, 1, 1, 1}));
    const VkRenderPassBeginInfo begin{
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass, framebuffer, {{}, {1, 1}}};
    vkCmdBeginRenderPass(commands_, &begin, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdEndRenderPass(commands_);
  }

  void Submit(VkFence fence) {
    VK_CHECK(vkEndCommandBuffer(primary_));
    const VkSemaphoreSubmitInfo wait = std::exchange(wait_, {}), signal = std::exchange(signal_, {});
    const uint32_t waits = wait.semaphore ? 1 : 0, signals = signal.semaphore ? 1 : 0;
    if (uses_second_api_) {
      const VkCommandBufferSubmitInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr,
                                               primary_};
      const VkSubmitInfo2 info{
          VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, waits, &wait, 1, &commands, signals, &signal};
      VK_CHECK(vkQueueSubmit2(queue_, 1, &info, fence));
    } else {
      const auto stages = static_cast<VkPipelineStageFlags>(wait.stageMask);
      const VkTimelineSemaphoreSubmitInfo values{VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                 nullptr,
                                                 waits,
                                                 &wait.value,
                                                 signals,
                                                 &signal.value};
      const VkSubmitInfo info{VK_STRUCTURE_TYPE_SUBMIT_INFO,
                              &values,
                              waits,
                              &wait.semaphore,
                              &stages,
                              1,
                              &primary_,
                              signals,
                              &signal.semaphore};
      VK_CHECK(vkQueueSubmit(queue_, 1, &info, fence));
    }
    BeginPrimary();
  }

  void BeginPrimary() { BeginCommands(commands_ = primary_ = AllocateCommands(device_, pool_)); }

  const Device& device_;
  VkQueue queue_;
  Props props_;
  VkSemaphore timeline_{};
  VkSemaphore binary_{};
  VkEvent event_{};
  VkCommandPool pool_{};
  VkCommandBuffer primary_{};
  VkCommandBuffer commands_{};  // The one being recorded.
  VkSemaphoreSubmitInfo wait_{};
  VkSemaphoreSubmitInfo signal_{};
  bool uses_second_api_ = false;
};

void Run(std::span<char* const> steps) {
  // These options ask for the features that the steps need.
  Words options{"touch.spv", "--submit2", "--wait=timeline"};
  const Plan plan(ParseOptions(std::array{options[0].data(), options[1].data(), options[2].data()}));
  std::atomic<uint64_t> messages = 0;
  const Instance instance(plan, messages);
  Device device(instance, instance.FirstGpu(), plan);
  Stepper stepper(device, device.queues().front().handle);
  for (const char* step : steps) {
    const Words parts = Split(step, ':');
    stepper.Take(parts.at(0), parts.size() > 1 ? Split(parts[1], ',') : Words());
  }
  stepper.Take("idle", {});
}

}  // namespace
}  // namespace vkplay

int main(int argc, char** argv) { vkplay::Run({argv + 1, argv + argc}); }
