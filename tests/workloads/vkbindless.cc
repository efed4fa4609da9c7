// vkbindless SHADER.spv [CHOICE]...: runs one workgroup with the kinds of binding that vkplay lacks, and
// prints the first words of binding 0 as "result=A,B,...". The shader sees these, in set 1:
//
//   0     A storage buffer of 64 words.
//   1     A storage buffer of kListed {uint64 address; uint64 bytes}, each for a buffer of its own.
//   128   Three uniform buffers, of 16, 32 and 64 bytes. The last is bound with VK_WHOLE_SIZE.
//   256   A storage buffer of 16 bytes.
//   257   A uniform texel buffer, which is null or else never written.
//   1000  Three storage buffers of 16 bytes, by a variable count that could be 8.
//
// Set 0 has an inline uniform block of 16 bytes at binding 0. Its words are 7, as are those from binding 128
// on. The choices are:
//
//   null      Enable null descriptors, and put them at bindings 256 and 257 and at the last of binding 128.
//   robust    Enable robustBufferAccess.
//   storage   Make the pipeline robust for storage buffers, and not for uniform buffers.
//   late      Make the last listed buffer while the submit is pending.
//   destroy   Destroy the first listed buffer before the submit.
#include <algorithm>
#include <array>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "tests/workloads/vkplay/buffer.h"
#include "tests/workloads/vkplay/device_features.h"
#include "tests/workloads/vkplay/instance.h"

namespace vkplay {
namespace {

constexpr uint32_t kListed = 200;
constexpr uint32_t kPrintedWords = 8;
constexpr uint32_t kVariableCount = 3;
constexpr VkDescriptorType kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
constexpr VkDescriptorType kUniform = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
constexpr VkDescriptorType kTexels = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
constexpr VkDescriptorType kInline = VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
constexpr VkShaderStageFlagBits kCompute = VK_SHADER_STAGE_COMPUTE_BIT;
constexpr std::array<VkDescriptorSetLayoutBinding, 6> kBindlessBindings{{{0, kStorage, 1, kCompute},
                                                                         {1, kStorage, 1, kCompute},
                                                                         {128, kUniform, 3, kCompute},
                                                                         {256, kStorage, 1, kCompute},
                                                                         {257, kTexels, 1, kCompute},
                                                                         {1000, kStorage, 8, kCompute}}};

struct Choices {
  bool Has(std::string_view choice) const { return std::ranges::count(words, choice) != 0; }

  std::span<char* const> words;
};

class Bindless {
 public:
  Bindless(const Device& device, Choices choices)
      : device_(device),
        choices_(choices),
        result_(device, {256, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT}),
        list_(device, {kListed * sizeof(Listed), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT}),
        sevens_(device, {64, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT}) {
    std::fill_n(sevens_.data<uint32_t>(), 16, 7);
    MakeLayouts();
    MakeSets();
    MakePipeline();
  }

  void Run(VkQueue queue) {
    const Owned<VkCommandPool> pool = MakeCommandPool(device_);
    VkCommandBuffer commands = AllocateCommands(device_, pool);
    BeginCommands(commands);
    Barrier(commands, {VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_WRITE_BIT},
            {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT});
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, Count(sets_), sets_.data(),
                            0, nullptr);
    vkCmdDispatch(commands, 1, 1, 1);
    Barrier(commands, {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT},
            {VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT});
    VK_CHECK(vkEndCommandBuffer(commands));

    while (listed_.size() < kListed - (choices_.Has("late") ? 1 : 0)) AddListed();
    if (choices_.Has("destroy")) listed_.front() = {};
    const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                         VK_SEMAPHORE_TYPE_TIMELINE};
    const auto start = VK_CREATE(device_, Semaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type});
    const uint64_t one = 1;
    const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkTimelineSemaphoreSubmitInfo values{VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 1,
                                               &one};
    const VkSubmitInfo submit{
        VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 1, start.address(), &stages, 1, &commands};
    VK_CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    if (choices_.Has("late")) AddListed();
    const VkSemaphoreSignalInfo signal{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, start, one};
    VK_CHECK(vkSignalSemaphore(device_, &signal));
    VK_CHECK(vkQueueWaitIdle(queue));
    for (uint32_t i = 0; i < kPrintedWords; ++i)
      std::printf(i == 0 ? "result=%u" : ",%u", result_.data<uint32_t>()[i]);
    std::puts("");
  }

 private:
  struct Listed {
    VkDeviceAddress address;
    VkDeviceSize bytes;
  };

  // Their sizes run from 4 bytes to 256 KiB. None is a multiple of 8, so that a gap follows each.
  void AddListed() {
    const size_t number = listed_.size();
    const Buffer& buffer =
        listed_.emplace_back(device_, Buffer::Spec{(VkDeviceSize{8} << number * 7 % 16) - 4, kAddressed});
    list_.data<Listed>()[number] = {buffer.address(), buffer.bytes()};
  }

  void MakeLayouts() {
    std::array<VkDescriptorBindingFlags, kBindlessBindings.size()> flags{};
    flags.back() = VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;
    const VkDescriptorSetLayoutBindingFlagsCreateInfo all_flags{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, Count(flags),
        flags.data()};
    const VkDescriptorSetLayoutBinding block{0, kInline, 16, kCompute};
    inline_layout_ = VK_CREATE(device_, DescriptorSetLayout,
                               {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1, &block});
    set_layout_ = VK_CREATE(device_, DescriptorSetLayout,
                            {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &all_flags, 0,
                             Count(kBindlessBindings), kBindlessBindings.data()});
    const std::array<VkDescriptorSetLayout, 2> sets{inline_layout_, set_layout_};
    layout_ =
        VK_CREATE(device_, PipelineLayout,
                  {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, Count(sets), sets.data()});
  }

  void MakeSets() {
    const std::array<VkDescriptorPoolSize, 4> sizes{
        {{kStorage, 16}, {kUniform, 3}, {kTexels, 1}, {kInline, 16}}};
    const VkDescriptorPoolInlineUniformBlockCreateInfo blocks{
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO, nullptr, 1};
    pool_ =
        VK_CREATE(device_, DescriptorPool,
                  {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, &blocks, 0, 2, Count(sizes), sizes.data()});
    const std::array counts{0U, kVariableCount};
    const std::array<VkDescriptorSetLayout, 2> layouts{inline_layout_, set_layout_};
    const VkDescriptorSetVariableDescriptorCountAllocateInfo variable{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, nullptr, Count(counts),
        counts.data()};
    const VkDescriptorSetAllocateInfo allocation{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, &variable,
                                                 pool_, Count(layouts), layouts.data()};
    VK_CHECK(vkAllocateDescriptorSets(device_, &allocation, sets_.data()));

    const VkDescriptorBufferInfo quad{sevens_, 0, 16};
    const VkDescriptorBufferInfo null{VK_NULL_HANDLE, 0, VK_WHOLE_SIZE};
    const VkDescriptorBufferInfo whole{sevens_, 0, VK_WHOLE_SIZE};
    Write(0, kStorage, {{result_, 0, VK_WHOLE_SIZE}});
    Write(1, kStorage, {{list_, 0, VK_WHOLE_SIZE}});
    Write(128, kUniform, {quad, {sevens_, 0, 32}, choices_.Has("null") ? null : whole});
    Write(256, kStorage, {choices_.Has("null") ? null : quad});
    Write(1000, kStorage, {quad, quad, quad});
    VkBufferView no_view = VK_NULL_HANDLE;
    const VkWriteDescriptorSet texels{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      nullptr,
                                      sets_[1],
                                      257,
                                      0,
                                      1,
                                      kTexels,
                                      nullptr,
                                      nullptr,
                                      &no_view};
    if (choices_.Has("null")) vkUpdateDescriptorSets(device_, 1, &texels, 0, nullptr);
    const VkWriteDescriptorSetInlineUniformBlock bytes{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK, nullptr, 16, sevens_.data()};
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, &bytes, sets_[0], 0, 0, 16, kInline};
    vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
  }

  void Write(uint32_t binding, VkDescriptorType type,
             const std::vector<VkDescriptorBufferInfo>& infos) const {
    const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     nullptr,
                                     sets_[1],
                                     binding,
                                     0,
                                     Count(infos),
                                     type,
                                     nullptr,
                                     infos.data()};
    vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
  }

  void MakePipeline() {
    const Shader& shader = device_.plan().shaders.front();
    const auto module = VK_CREATE(
        device_, ShaderModule,
        {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, shader.code_bytes(), shader.code.data()});
    const VkPipelineRobustnessCreateInfoEXT robustness{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT,
        .storageBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_EXT,
        .uniformBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT};
    const VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .pNext = choices_.Has("storage") ? &robustness : nullptr,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, kCompute, module, "main"},
        .layout = layout_};
    VkPipeline pipeline{};
    VK_CHECK(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    pipeline_ = Own(device_, pipeline, vkDestroyPipeline);
  }

  const Device& device_;
  Choices choices_;
  Buffer result_;
  Buffer list_;
  Buffer sevens_;
  std::vector<Buffer> listed_;
  Owned<VkDescriptorSetLayout> inline_layout_;
  Owned<VkDescriptorSetLayout> set_layout_;
  Owned<VkPipelineLayout> layout_;
  Owned<VkDescriptorPool> pool_;
  std::array<VkDescriptorSet, 2> sets_{};
  Owned<VkPipeline> pipeline_;
};

void RunBindless(std::span<char* const> arguments) {
  if (arguments.empty()) Reject("usage: vkbindless SHADER.spv [CHOICE]...");
  const Choices choices{arguments.subspan(1)};
  std::string every_feature = "--more";
  const Plan plan(ParseOptions(std::array{arguments[0], every_feature.data()}));
  std::atomic<uint64_t> messages = 0;
  const Instance instance(plan, messages);
  Device device(instance, instance.FirstGpu(), plan, [&](Features& features) {
    if (choices.Has("robust")) features.Need(&VkPhysicalDeviceFeatures::robustBufferAccess, "robustness");
    if (choices.Has("null")) {
      features.NeedExtension(VK_EXT_ROBUSTNESS_2_EXTENSION_NAME);
      features.Need(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
                    &VkPhysicalDeviceRobustness2FeaturesEXT::nullDescriptor, "null descriptors");
    }
    if (choices.Has("storage")) {
      features.NeedExtension(VK_EXT_PIPELINE_ROBUSTNESS_EXTENSION_NAME);
      features.Need(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT,
                    &VkPhysicalDevicePipelineRobustnessFeaturesEXT::pipelineRobustness,
                    "pipeline robustness");
    }
  });
  Bindless(device, choices).Run(device.queues().front().handle);
}

}  // namespace
}  // namespace vkplay

int main(int argc, char** argv) { vkplay::RunBindless({argv + 1, argv + argc}); }
