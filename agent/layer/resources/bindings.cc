#include "agent/layer/resources/bindings.h"

namespace shaderlog::agent {

VkPipelineBindPoint BindPointOf(CommandType type) {
  if (type == CommandType::kDispatch) return VK_PIPELINE_BIND_POINT_COMPUTE;
  return type == CommandType::kTraceRays ? VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR
                                         : VK_PIPELINE_BIND_POINT_GRAPHICS;
}

void Bindings::Apply(const ResourceUsageLog::Event& event, const ResourceUsageLog& usage,
                     const Descriptors& descriptors) {
  if (const auto* bind = std::get_if<ResourceUsageLog::BindSet>(&event.what))
    Apply(*bind, usage, descriptors);
  if (const auto* push = std::get_if<ResourceUsageLog::PushBuffer>(&event.what)) Apply(*push);
  if (const auto* push = std::get_if<ResourceUsageLog::PushImage>(&event.what)) Apply(*push);
  if (const auto* push = std::get_if<ResourceUsageLog::PushSet>(&event.what)) {
    Bound& bound = sets_[{push->point, push->number}];
    bound.set.reset();
    bound.pushed_layout = push->layout;
  }
  if (const auto* unbind = std::get_if<ResourceUsageLog::UnbindSets>(&event.what)) {
    sets_.erase(sets_.lower_bound({unbind->point, unbind->first}),
                sets_.lower_bound({unbind->point, unbind->first + unbind->count}));
  }
}

void Bindings::Apply(const ResourceUsageLog::BindSet& bind, const ResourceUsageLog& usage,
                     const Descriptors& descriptors) {
  if (bind.is_first) next_dynamic_offset_ = bind.first_dynamic_offset;
  Bound& bound = sets_[{bind.point, bind.number}] = {descriptors.sets.Find(bind.set)};
  const size_t count = bound.set ? bound.set->layout().dynamic_offsets() : 0;
  while (bound.dynamic_offsets.size() < count && next_dynamic_offset_ < usage.dynamic_offsets.size()) {
    bound.dynamic_offsets.push_back(usage.dynamic_offsets[next_dynamic_offset_]);
    ++next_dynamic_offset_;
  }
}

void Bindings::Apply(const ResourceUsageLog::PushBuffer& push) {
  Bound& bound = sets_[{push.point, push.set}];
  bound.set.reset();
  bound.pushed[{push.binding, push.element}] = push.info;
}

void Bindings::Apply(const ResourceUsageLog::PushImage& push) {
  Bound& bound = sets_[{push.point, push.set}];
  bound.set.reset();
  bound.pushed_images[{push.binding, push.element}] = push.view;
}

std::optional<std::vector<VkDescriptorBufferInfo>> Bindings::At(VkPipelineBindPoint point,
                                                                BindingNumber number) const {
  const auto found = sets_.find({point, number.set});
  if (found == sets_.end()) return std::nullopt;
  const Bound& bound = found->second;
  if (bound.set) return bound.set->At(number.binding, bound.dynamic_offsets);
  std::vector<VkDescriptorBufferInfo> infos;
  for (const auto& [place, info] : bound.pushed) {
    if (place.binding == number.binding) infos.push_back(info);
  }
  return infos;
}

std::optional<VkDescriptorBufferInfo> Bindings::Element(VkPipelineBindPoint point, uint32_t set,
                                                        DescriptorPlace place) const {
  const auto found = sets_.find({point, set});
  if (found == sets_.end()) return std::nullopt;
  const Bound& bound = found->second;
  if (bound.set) return bound.set->Find(place, bound.dynamic_offsets).value_or(VkDescriptorBufferInfo());
  const auto pushed = bound.pushed.find(place);
  return pushed != bound.pushed.end() ? pushed->second : VkDescriptorBufferInfo();
}

std::optional<VkImageView> Bindings::Image(VkPipelineBindPoint point, uint32_t set,
                                           DescriptorPlace place) const {
  const auto found = sets_.find({point, set});
  if (found == sets_.end()) return std::nullopt;
  const Bound& bound = found->second;
  if (bound.set) return bound.set->FindImage(place);
  const auto pushed = bound.pushed_images.find(place);
  return pushed != bound.pushed_images.end() ? pushed->second : VkImageView();
}

std::vector<Bindings::Set> Bindings::SetsAt(VkPipelineBindPoint point) const {
  std::vector<Set> sets;
  for (const auto& [key, bound] : sets_) {
    const SetLayout* layout = bound.set ? &bound.set->layout() : bound.pushed_layout;
    if (key.first == point && layout != nullptr) sets.push_back({key.second, layout, bound.set.get()});
  }
  return sets;
}

}  // namespace shaderlog::agent
