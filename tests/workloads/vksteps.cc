// Records and submits the commands that its arguments spell out, safe or not, and then waits for them.
//
// The buffers are a, b, c and d, and a2, which lies in a's memory. `a.lo` and `a.hi` are a's halves.
//
//   touch:FROM,TO           Dispatches touch.spv, or with touch.add and so on, a variant. FROM is also the
//   uniforms. indirect:FROM,TO,SIZE   The same, with its size in a buffer. fill:TO  update:TO  copy:FROM,TO
//   upload:FROM  download:TO     Transfers; the last two with an image. barrier:MASKS[,BUFFER]
//   wait-event:MASKS[,BUFFER]              MASKS is STAGE,ACCESS,STAGE,ACCESS. set-event:MASKS[,BUFFER]
//   pass-in:MASKS  pass-out:MASKS     An empty render pass with that external dependency.
//   second-api              From here on, uses the second API for barriers, events and submits.
//   secondary  primary      Goes into a secondary command buffer, and back.
//   wait:VALUE,STAGE  signal:VALUE    For the next submit, a timeline; or with value 0, a binary semaphore.
//   submit  fence  idle     Submits; the last two then wait.
//   host-signal:VALUE  host-wait:VALUE  poll-event
#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <ranges>
#include <string>
#include <thread>
#include <vector>

#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/files.h"
#include "tests/workloads/vkplay/instance.h"
#include "tests/workloads/vkplay/plan.h"

namespace vkplay {
namespace {

using Words = std::vector<std::string>;

constexpr VkDeviceSize kBufferBytes = 512;
constexpr std::array kBufferNames{"a", "b", "c", "d"};

Words Split(const std::string& text, char separator) {
  Words parts;
  for (const auto part : std::views::split(text, separator)) parts.emplace_back(part.begin(), part.end());
  return parts;
}

// Such as "compute+transfer" or "shader-write".
uint32_t MaskOf(const std::string& text) {
  static const std::map<std::string, uint32_t> bits{{"none", 0},
                                                    {"top", VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT},
                                                    {"indirect", VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT},
                                                    {"fragment", VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT},
                                                    {"compute", VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT},
                                                    {"transfer", VK_PIPELINE_STAGE_TRANSFER_BIT},
                                                    {"all", VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
                                                    {"indirect-read", VK_ACCESS_INDIRECT_COMMAND_READ_BIT},
                                                    {"uniform-read", VK_ACCESS_UNIFORM_READ_BIT},
                                                    {"shader-read", VK_ACCESS_SHADER_READ_BIT},
                                                    {"shader-write", VK_ACCESS_SHADER_WRITE_BIT},
                                                    {"transfer-read", VK_ACCESS_TRANSFER_READ_BIT},
                                                    {"transfer-write", VK_ACCESS_TRANSFER_WRITE_BIT}};
  uint32_t mask = 0;
  for (const std::string& name : Split(text, '+')) mask |= bits.at(name);
  return mask;
}

// The objects that the steps use, which it destroys last first.
class Props {
 public:
  explicit Props(const Device& device) : device_(device) {
    for (const char* name : kBufferNames) {
      VkDeviceMemory memory = AddBuffer(name, VK_NULL_HANDLE);
      if (name == kBufferNames.front()) AddBuffer("a2", memory);
    }
    const VkDescriptorSetLayoutBinding bindings[] = {
        {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, 1, VK_SHADER_STAGE_COMPUTE_BIT},
        {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, 1, VK_SHADER_STAGE_COMPUTE_BIT},
        {2, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    set_layout_ =
        Keep(VK_CREATE(device, DescriptorSetLayout,
                       {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 3, bindings}));
    layout_ = Keep(VK_CREATE(device, PipelineLayout,
                             {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout_}));
  }
  Props(const Props&) = delete;
  ~Props() {
    while (!kept_.empty()) kept_.pop_back();
  }

  template <typename Handle>
  Handle Keep(Owned<Handle> owned) {
    const Handle handle = owned;
    kept_.push_back(std::make_shared<Owned<Handle>>(std::move(owned)));
    return handle;
  }

  VkDescriptorBufferInfo Range(const std::string& name) const {
    const Words parts = Split(name, '.');
    VkBuffer buffer = buffers_.at(parts.front());
    if (parts.size() == 1) return {buffer, 0, kBufferBytes};
    return {buffer, parts[1] == "hi" ? kBufferBytes / 2 : 0, kBufferBytes / 2};
  }

  // Halves are bound by dynamic offsets.
  void Bind(VkCommandBuffer commands, const std::string& shader, const Words& buffers) {
    const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, 2},
                                          {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1}};
    VkDescriptorPool pool = Keep(VK_CREATE(
        device_, DescriptorPool, {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 2, sizes}));
    const VkDescriptorSetAllocateInfo allocation{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                                 pool, 1, &set_layout_};
    VkDescriptorSet set{};
    VK_CHECK(vkAllocateDescriptorSets(device_, &allocation, &set));
    std::array<uint32_t, 3> offsets{};
    for (uint32_t binding = 0; binding < 3; ++binding) {
      VkDescriptorBufferInfo info = Range(buffers.at(binding % 2));
      offsets[binding] = static_cast<uint32_t>(std::exchange(info.offset, 0));
      const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                       nullptr,
                                       set,
                                       binding,
                                       0,
                                       1,
                                       sizes[binding / 2].type,
                                       nullptr,
                                       &info};
      vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
    }
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, MakePipeline(shader));
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set, 3, offsets.data());
  }

  // One texel, in the general layout.
  VkImage MakeImage(VkCommandBuffer commands) {
    VkImage image = Keep(VK_CREATE(device_, Image,
                                   {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                    nullptr,
                                    0,
                                    VK_IMAGE_TYPE_2D,
                                    VK_FORMAT_R32_UINT,
                                    {1, 1, 1},
                                    1,
                                    1,
                                    VK_SAMPLE_COUNT_1_BIT,
                                    VK_IMAGE_TILING_OPTIMAL,
                                    VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT}));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device_, image, &needs);
    VK_CHECK(vkBindImageMemory(device_, image, Allocate(needs, 0), 0));
    const VkImageMemoryBarrier transition{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                          .dstAccessMask = MaskOf("transfer-read+transfer-write"),
                                          .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                          .image = image,
                                          .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(commands, MaskOf("top"), MaskOf("transfer"), 0, 0, nullptr, 0, nullptr, 1,
                         &transition);
    return image;
  }

 private:
  VkDeviceMemory Allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted) {
    VkPhysicalDeviceMemoryProperties types;
    vkGetPhysicalDeviceMemoryProperties(device_.gpu(), &types);
    uint32_t type = 0;
    while ((needs.memoryTypeBits >> type & 1) == 0 ||
           (types.memoryTypes[type].propertyFlags & wanted) != wanted)
      ++type;
    return Keep(Create(device_, "vkAllocateMemory", vkAllocateMemory, vkFreeMemory,
                       {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type}));
  }

  // With no memory given, it gets its own, of zeros.
  VkDeviceMemory AddBuffer(const std::string& name, VkDeviceMemory memory) {
    constexpr VkBufferUsageFlags kUsage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                          VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                          VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                                          VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    VkBuffer buffer = buffers_[name] = Keep(
        VK_CREATE(device_, Buffer, {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, kBufferBytes, kUsage}));
    device_.Name(VK_OBJECT_TYPE_BUFFER, buffer, name);
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device_, buffer, &needs);
    if (memory == VK_NULL_HANDLE) {
      memory = Allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
      void* bytes = nullptr;
      VK_CHECK(vkMapMemory(device_, memory, 0, VK_WHOLE_SIZE, 0, &bytes));
      std::memset(bytes, 0, kBufferBytes);
    }
    VK_CHECK(vkBindBufferMemory(device_, buffer, memory, 0));
    return memory;
  }

  VkPipeline MakePipeline(const std::string& shader) {
    const Bytes code = ReadFile(shader + ".spv");
    if (code.empty()) Reject("there is no step or shader " + shader);
    const auto module = VK_CREATE(device_, ShaderModule,
                                  {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size(),
                                   reinterpret_cast<const uint32_t*>(code.data())});
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                     nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT, module, "main"},
                                           .layout = layout_};
    VkPipeline pipeline{};
    VK_CHECK(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    return Keep(Own(device_, pipeline, vkDestroyPipeline));
  }

  const Device& device_;
  std::vector<std::shared_ptr<void>> kept_;
  std::map<std::string, VkBuffer> buffers_;
  VkDescriptorSetLayout set_layout_{};
  VkPipelineLayout layout_{};
};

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
    if (step == "second-api") {
      uses_second_api_ = true;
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
