#include <optional>
#include <vector>

#include "tests/workloads/vkplay/descriptors.h"
#include "tests/workloads/vkplay/more_bindings.h"

namespace vkplay {
namespace {

using BufferInfos = std::array<VkDescriptorBufferInfo, 2>;

BufferInfos Describe(const BufferPair& buffers, uint32_t first) {
  return {{{buffers[first], 0, VK_WHOLE_SIZE}, {buffers[1 - first], 0, VK_WHOLE_SIZE}}};
}

VkWriteDescriptorSet MakeWrite(VkDescriptorSet set, const BufferInfos& infos) {
  return {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
          .dstSet = set,
          .descriptorCount = Count(infos),
          .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
          .pBufferInfo = infos.data()};
}

// A template whose data is a BufferInfos.
Owned<VkDescriptorUpdateTemplate> MakeTemplate(const Device& device, const Layout& layout,
                                               VkDescriptorUpdateTemplateType type) {
  constexpr size_t kStride = sizeof(VkDescriptorBufferInfo);
  const VkDescriptorUpdateTemplateEntry entries[] = {
      {0, 0, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 0, kStride},
      {1, 0, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kStride, kStride}};
  const VkDescriptorUpdateTemplateCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
      .descriptorUpdateEntryCount = Count(entries),
      .pDescriptorUpdateEntries = entries,
      .templateType = type,
      .descriptorSetLayout = layout.buffer_set(),
      .pipelineBindPoint = device.plan().bind_point,
      .pipelineLayout = layout,
      .set = layout.buffer_set_index()};
  return VK_CREATE(device, DescriptorUpdateTemplate, info);
}

class WrittenSets : public Descriptors {
 public:
  WrittenSets(const Device& device, const Layout& layout, const BufferPair& buffers)
      : device_(device), layout_(layout), buffers_(buffers) {
    const Plan& plan = device.plan();
    std::vector<VkDescriptorPoolSize> sizes{{plan.descriptor_type(), 2 * Count(sets_)}};
    if (plan.more) {
      more_.emplace(device, buffers);
      for (const VkDescriptorSetLayoutBinding& binding : MoreBindings::kBindings)
        sizes.push_back({binding.descriptorType, binding.descriptorCount * Count(sets_)});
    }
    const VkDescriptorPoolCreateFlags flags =
        plan.update_after_bind ? VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT : 0;
    pool_ = VK_CREATE(device, DescriptorPool,
                      {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, flags, Count(sets_),
                       Count(sizes), sizes.data()});
    const VkDescriptorSetAllocateInfo allocation{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                                 pool_, 1, &layout.sets().back()};
    for (VkDescriptorSet& set : sets_) VK_CHECK(vkAllocateDescriptorSets(device, &allocation, &set));
    for (const uint32_t first : {0, 1}) {
      if (more_) more_->Write(sets_[first], first);
      BufferInfos infos = Describe(buffers, plan.update_after_bind ? 1 - first : first);
      if (plan.dynamic_offset != 0) infos[1].range = buffers[1].bytes() - plan.dynamic_offset;
      if (plan.range != 0) infos[1].range = plan.range;
      if (plan.descriptors == DescriptorStyle::kTemplate) {
        const auto update = MakeTemplate(device, layout, VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET);
        vkUpdateDescriptorSetWithTemplate(device, sets_[first], update, infos.data());
      } else {
        VkWriteDescriptorSet write = MakeWrite(plan.copy_descriptors ? sets_.back() : sets_[first], infos);
        write.descriptorType = plan.descriptor_type();
        const VkCopyDescriptorSet copy{
            VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, sets_.back(), 0, 0, sets_[first], 0, 0, 2};
        vkUpdateDescriptorSets(device, 1, &write, plan.copy_descriptors ? 1 : 0, &copy);
      }
    }
  }

  void Bind(VkCommandBuffer commands, uint32_t first) const override {
    const Plan& plan = device_.plan();
    const uint32_t index = layout_.buffer_set_index();
    if (plan.maintenance6) {
      VkBindDescriptorSetsInfoKHR info{
          VK_STRUCTURE_TYPE_BIND_DESCRIPTOR_SETS_INFO_KHR, nullptr, plan.stages, {}, index, 1, &sets_[first]};
      layout_.NameIn(info, info.layout);
      return VK_FN(device_, vkCmdBindDescriptorSets2KHR)(commands, &info);
    }
    const uint32_t offsets[] = {0, plan.dynamic_offset};
    vkCmdBindDescriptorSets(commands, plan.bind_point, layout_, index, 1, &sets_[first],
                            plan.dynamic_offset != 0 ? Count(offsets) : 0, offsets);
  }

  void ClearImages(VkCommandBuffer commands) const override {
    if (more_) more_->ClearImages(commands);
  }

  void UpdateAfterBind() const override {
    for (const uint32_t first : {0, 1}) {
      const BufferInfos infos = Describe(buffers_, first);
      const VkWriteDescriptorSet write = MakeWrite(sets_[first], infos);
      vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
    }
  }

 private:
  const Device& device_;
  const Layout& layout_;
  const BufferPair& buffers_;
  std::optional<MoreBindings> more_;
  Owned<VkDescriptorPool> pool_;
  std::array<VkDescriptorSet, 3> sets_{};  // By `first`, then one to copy from.
};

class PushedSet : public Descriptors {
 public:
  PushedSet(const Device& device, const Layout& layout, const BufferPair& buffers)
      : device_(device), layout_(layout), buffers_(buffers) {
    if (device.plan().descriptors == DescriptorStyle::kPushTemplate) {
      template_ = MakeTemplate(device, layout, VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR);
    }
  }

  void Bind(VkCommandBuffer commands, uint32_t first) const override {
    const BufferInfos infos = Describe(buffers_, first);
    if (template_) return PushWithTemplate(commands, infos);
    Push(commands, MakeWrite(VK_NULL_HANDLE, infos));
  }

 private:
  void Push(VkCommandBuffer commands, const VkWriteDescriptorSet& write) const {
    const Plan& plan = device_.plan();
    const uint32_t index = layout_.buffer_set_index();
    if (plan.maintenance6) {
      VkPushDescriptorSetInfoKHR info{
          VK_STRUCTURE_TYPE_PUSH_DESCRIPTOR_SET_INFO_KHR, nullptr, plan.stages, {}, index, 1, &write};
      layout_.NameIn(info, info.layout);
      return VK_FN(device_, vkCmdPushDescriptorSet2KHR)(commands, &info);
    }
    VK_FN(device_, vkCmdPushDescriptorSetKHR)(commands, plan.bind_point, layout_, index, 1, &write);
  }

  void PushWithTemplate(VkCommandBuffer commands, const BufferInfos& infos) const {
    const uint32_t index = layout_.buffer_set_index();
    if (device_.plan().maintenance6) {
      const VkPushDescriptorSetWithTemplateInfoKHR info{
          VK_STRUCTURE_TYPE_PUSH_DESCRIPTOR_SET_WITH_TEMPLATE_INFO_KHR,
          nullptr,
          template_,
          layout_,
          index,
          infos.data()};
      return VK_FN(device_, vkCmdPushDescriptorSetWithTemplate2KHR)(commands, &info);
    }
    VK_FN(device_, vkCmdPushDescriptorSetWithTemplateKHR)(commands, template_, layout_, index, infos.data());
  }

  const Device& device_;
  const Layout& layout_;
  const BufferPair& buffers_;
  Owned<VkDescriptorUpdateTemplate> template_;
};

}  // namespace

std::unique_ptr<Descriptors> MakeSetDescriptors(const Device& device, const Layout& layout,
                                                const BufferPair& buffers) {
  if (device.plan().pushes_descriptors()) return std::make_unique<PushedSet>(device, layout, buffers);
  return std::make_unique<WrittenSets>(device, layout, buffers);
}

}  // namespace vkplay
