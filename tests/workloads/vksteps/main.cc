// Records and submits the commands that its arguments spell out, safe or not, and then waits for them.
//
// The buffers are a, b, c and d, and a2, which lies in a's memory. `a.lo` and `a.hi` are a's halves.
// MASKS is STAGE,ACCESS,STAGE,ACCESS.
//
//   touch:FROM,TO                   Dispatches touch.spv; touch.add and so on, a variant
//   indirect:FROM,TO,SIZE           The same, with its size in a buffer. For both, FROM is also the uniforms
//   fill:TO update:TO copy:FROM,TO  Transfers
//   upload:FROM download:TO         Transfers with an image
//   touch_image:IMAGE[,LEFT]        Dispatches touch_image.spv, or a variant. images.h names the images
//   touch_image.pick:A+B,INDEX      Its variant with an array of two images
//   clear:IMAGE                     Transfers with those; upload-image and download-image take the same
//   copy-image:FROM,TO blit:FROM,TO
//   image-barrier:MASKS,IMAGE       A barrier on one; transition takes the same, and changes its layout
//   query:TO                        Copies a timestamp
//   vertices:FROM                   Binds a vertex buffer
//   barrier:MASKS[,BUFFER]          A barrier; set-event and wait-event take the same
//   pass-in:MASKS pass-out:MASKS    An empty render pass with that external dependency
//   layout:STAGE,OFFSET,SIZE        From here on, uses a layout with that push range; push:WORD fills it
//   print:BUFFER                    Prints its first word
//   second-api                      From here on, uses the second API for barriers, events and submits
//   by-address                      From here on, names buffers by address; the second API's barriers too
//   descriptor-buffer               From here on, binds with a descriptor buffer
//   secondary primary               Goes into a secondary command buffer, and back
//   wait:VALUE,STAGE signal:VALUE   For the next submit, a timeline; or with value 0, a binary semaphore
//   submit fence idle               Submits; the last two then wait
//   sparse sparse-fence             In place of a submit, a sparse binding of nothing; the second then waits
//   begin-idle end-idle             Another thread waits for the queue. Only lavapipe takes submits meanwhile
//   host-signal:VALUE host-wait:VALUE poll-event kill
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/device_features.h"
#include "tests/workloads/vkplay/instance.h"
#include "tests/workloads/vkplay/plan.h"
#include "tests/workloads/vksteps/images.h"
#include "tests/workloads/vksteps/props.h"
#include "tests/workloads/vksteps/transfers.h"

namespace vkplay {
namespace {

bool IsAsleep(pid_t thread) {
  std::string id, name, state;
  std::ifstream("/proc/self/task/" + std::to_string(thread) + "/stat") >> id >> name >> state;
  return state == "S";
}

class Stepper {
 public:
  Stepper(const Device& device, VkQueue queue, bool has_addresses)
      : device_(device), queue_(queue), props_(device, has_addresses) {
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
    if (images_.Take(commands_, step, words, uses_second_api_)) return;
    const auto transfer = is_by_address_ ? TransferByAddress : TransferByHandle;
    if (transfer(props_, commands_, step, words) || Arrange(step, words) || ActOnHost(step, words)) return;
    props_.Bind(commands_, step == "indirect" ? "touch" : step, words);
    if (step != "indirect") return vkCmdDispatch(commands_, 1, 1, 1);
    if (!is_by_address_) return vkCmdDispatchIndirect(commands_, props_.Range(words.at(2)).buffer, 0);
    const VkDispatchIndirect2InfoKHR info{VK_STRUCTURE_TYPE_DISPATCH_INDIRECT_2_INFO_KHR, nullptr,
                                          props_.Addresses(words.at(2)), kAddressFlags};
    VK_FN(device_, vkCmdDispatchIndirect2KHR)(commands_, &info);
  }

 private:
  // These two return whether the step is theirs.
  bool Arrange(const std::string& step, const Words& words) {
    const auto number = [&](size_t index) { return static_cast<uint32_t>(std::stoul(words.at(index))); };
    if (step == "second-api") {
      uses_second_api_ = true;
    } else if (step == "by-address") {
      is_by_address_ = uses_second_api_ = true;
    } else if (step == "descriptor-buffer") {
      props_.UseDescriptorBuffers();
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
    } else if (step == "sparse" || step == "sparse-fence") {
      BindNothing(step == "sparse-fence");
    } else if (step == "begin-idle") {
      BeginIdleWait();
    } else if (step == "end-idle") {
      idle_waiter_.join();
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
    } else if (step == "kill") {
      std::raise(SIGKILL);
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
      VkDependencyInfo info{VK_STRUCTURE_TYPE_DEPENDENCY_INFO, nullptr, 0, globals, &global, buffers, &one};
      VkMemoryRangeBarrierKHR range{
          VK_STRUCTURE_TYPE_MEMORY_RANGE_BARRIER_KHR, nullptr, from, flushed, to, shown};
      VkMemoryRangeBarriersInfoKHR ranges{VK_STRUCTURE_TYPE_MEMORY_RANGE_BARRIERS_INFO_KHR, nullptr, 1,
                                          &range};
      if (is_by_address_ && buffers != 0) {
        range.addressRange = props_.Addresses(words[4]);
        range.addressFlags = kAddressFlags;
        info.bufferMemoryBarrierCount = 0;
        Chain(info, ranges);
      }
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

  void BindNothing(bool then_waits) {
    const VkSemaphoreSubmitInfo wait = std::exchange(wait_, {}), signal = std::exchange(signal_, {});
    const uint32_t waits = wait.semaphore ? 1 : 0, signals = signal.semaphore ? 1 : 0;
    const VkTimelineSemaphoreSubmitInfo values{VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                               nullptr,
                                               waits,
                                               &wait.value,
                                               signals,
                                               &signal.value};
    const VkBindSparseInfo info{.sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO,
                                .pNext = &values,
                                .waitSemaphoreCount = waits,
                                .pWaitSemaphores = &wait.semaphore,
                                .signalSemaphoreCount = signals,
                                .pSignalSemaphores = &signal.semaphore};
    VkFence fence = props_.Keep(VK_CREATE(device_, Fence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}));
    VK_CHECK(vkQueueBindSparse(queue_, 1, &info, fence));
    if (then_waits) VK_CHECK(vkWaitForFences(device_, 1, &fence, VK_TRUE, UINT64_MAX));
  }

  // Returns once the other thread is blocked, which it must be by an earlier submit.
  void BeginIdleWait() {
    idle_waiter_ = std::thread([this] {
      idle_waiter_id_ = gettid();
      VK_CHECK(vkQueueWaitIdle(queue_));
    });
    while (!IsAsleep(idle_waiter_id_)) std::this_thread::yield();
  }

  void BeginPrimary() { BeginCommands(commands_ = primary_ = AllocateCommands(device_, pool_)); }

  const Device& device_;
  VkQueue queue_;
  Props props_;
  Images images_{props_};
  VkSemaphore timeline_{};
  VkSemaphore binary_{};
  VkEvent event_{};
  VkCommandPool pool_{};
  VkCommandBuffer primary_{};
  VkCommandBuffer commands_{};  // The one being recorded.
  VkSemaphoreSubmitInfo wait_{};
  VkSemaphoreSubmitInfo signal_{};
  bool uses_second_api_ = false;
  bool is_by_address_ = false;
  std::thread idle_waiter_;
  std::atomic<pid_t> idle_waiter_id_ = 0;
};

void Run(std::span<char* const> steps) {
  // These options ask for the features that the steps need.
  Words options{"touch.spv", "--submit2", "--wait=timeline"};
  const Plan plan(ParseOptions(std::array{options[0].data(), options[1].data(), options[2].data()}));
  std::atomic<uint64_t> messages = 0;
  const Instance instance(plan, messages);
  const auto has = [&](std::string_view step) { return std::ranges::count(steps, step) != 0; };
  const bool has_addresses = has("by-address") || has("descriptor-buffer");
  Device device(instance, instance.FirstGpu(), plan, [&](Features& features) {
    if (std::ranges::any_of(steps,
                            [](std::string_view step) { return step.starts_with("touch_image.pick"); }))
      features.Need(&VkPhysicalDeviceFeatures::shaderStorageImageArrayDynamicIndexing, "arrays of images");
    if (has_addresses) {
      features.Need(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES,
                    &VkPhysicalDeviceBufferDeviceAddressFeatures::bufferDeviceAddress, "buffer addresses");
    }
    if (has("by-address")) {
      features.NeedExtension(VK_KHR_DEVICE_ADDRESS_COMMANDS_EXTENSION_NAME);
      features.Need(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEVICE_ADDRESS_COMMANDS_FEATURES_KHR,
                    &VkPhysicalDeviceDeviceAddressCommandsFeaturesKHR::deviceAddressCommands,
                    "address commands");
    }
    if (has("descriptor-buffer")) {
      features.NeedExtension(VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME);
      features.Need(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT,
                    &VkPhysicalDeviceDescriptorBufferFeaturesEXT::descriptorBuffer, "descriptor buffers");
    }
  });
  Stepper stepper(device, device.queues().front().handle, has_addresses);
  for (const char* step : steps) {
    const Words parts = Split(step, ':');
    stepper.Take(parts.at(0), parts.size() > 1 ? Split(parts[1], ',') : Words());
  }
  stepper.Take("idle", {});
}

}  // namespace
}  // namespace vkplay

int main(int argc, char** argv) { vkplay::Run({argv + 1, argv + argc}); }
