#include "agent/layer/outputs/planner.h"

#include <algorithm>
#include <limits>

#include "lib/filter/selection.h"

namespace shaderlog::agent {

void SummaryPlanner::Add(const Recording& recording) {
  const ResourceUsageLog& usage = ResourceUsageLog::Of(recording);
  const auto* recorded = recording.attachments.Find<RecordedReductions>();
  Bindings bindings;
  auto event = usage.events.begin();
  for (size_t step = 0; step < recording.steps.size(); ++step) {
    for (; event != usage.events.end() && event->step <= step; ++event)
      bindings.Apply(*event, usage, sources_.descriptors);
    if (const auto* execute = std::get_if<Recording::Execute>(&recording.steps[step])) {
      Add(*execute->secondary);
    } else if (const auto* action = std::get_if<Recording::Action>(&recording.steps[step])) {
      const bool has_queue = recorded != nullptr && recorded->queues.contains(step);
      AddCommand(*action, bindings, has_queue ? recorded->queues.at(step) : nullptr);
    }
  }
}

void SummaryPlanner::AddCommand(const Recording::Action& action, const Bindings& bindings,
                                std::shared_ptr<StepQueue> queue) {
  SummaryJob::Item item{.origin = tracked_.commands->at(next_command_++).origin, .queue = std::move(queue)};
  ApplyFilter(item);
  // A dispatch that isn't wanted gets an empty step.
  const std::vector<WrittenRange> ranges =
      item.is_wanted ? RangesOf(action, bindings, item) : std::vector<WrittenRange>();
  if (item.queue) {
    try {
      item.entry = item.queue->Push(ranges, queue_);
      if (item.entry) job_.reduction_bytes += item.entry->reduction.bytes();
    } catch (const Error&) {
      item.queue->LoseStep();
      item.omissions.insert(Omission::kNoMemory);
    }
  }
  if (item.queue || !item.omissions.empty()) job_.items.push_back(std::move(item));
}

void SummaryPlanner::ApplyFilter(SummaryJob::Item& item) const {
  const Filter& filter = *tracked_.filter;
  const Context& context = *item.origin.context;
  const auto passing = std::ranges::find_if(context.shaders, [&](ShaderId shader) {
    return MatchesShader(filter, sources_.definitions.shader(shader), context.pipeline);
  });
  if (passing != context.shaders.end()) item.shader = *passing;
  item.is_wanted = (item.shader || context.shaders.empty()) && MatchesOrigin(filter, item.origin);
}

std::vector<WrittenRange> SummaryPlanner::RangesOf(const Recording::Action& action, const Bindings& bindings,
                                                   SummaryJob::Item& item) {
  const auto omit = [&](Omission omission) {
    item.omissions.insert(omission);
    return std::vector<WrittenRange>();
  };
  if (action.work.type != CommandType::kDispatch) return omit(Omission::kNotCompute);
  const auto writes = item.shader ? sources_.writes.Find(*item.shader) : nullptr;
  if (!writes) return omit(Omission::kUnknownShader);
  const ShaderSetNeeds& needs = action.shaders->needs();
  if (writes->writes_texels) omit(Omission::kTexels);
  if (writes->writes_by_address) omit(Omission::kAddresses);
  if (needs.push_layout != nullptr && needs.push_layout->is_push_data())
    return omit(Omission::kDescriptorHeap);
  if (needs.may_grow) return omit(Omission::kExecutionSet);
  if (!item.queue && !writes->buffers.empty()) return omit(Omission::kUnknownShader);

  std::vector<WrittenRange> ranges;
  for (const spirv::TypedBuffer& declared : writes->buffers) AddRanges(declared, bindings, item, ranges);
  return ranges;
}

void SummaryPlanner::AddRanges(const spirv::TypedBuffer& declared, const Bindings& bindings,
                               SummaryJob::Item& item, std::vector<WrittenRange>& ranges) {
  constexpr VkPipelineBindPoint kPoint = VK_PIPELINE_BIND_POINT_COMPUTE;
  size_t seen = 0;
  for (uint32_t element = 0; element < std::min(declared.descriptors, kMaxSummarisedElements); ++element) {
    const auto info = bindings.Element(kPoint, declared.set, {declared.binding, element});
    if (!info) {
      item.omissions.insert(Omission::kDescriptorBuffer);
      return;
    }
    if (info->buffer != VK_NULL_HANDLE) ++seen;
    const std::optional<AddressedBuffers::Range> range = sources_.buffers.Find(*info);
    if (!range) continue;
    if (range->address == 0) {
      item.omissions.insert(Omission::kNoAddress);
    } else if (range->part.size > std::numeric_limits<uint32_t>::max()) {
      item.omissions.insert(Omission::kHugeRange);
    } else {
      ranges.push_back(
          {range->part, {declared.set, declared.binding, element}, range->address, declared.parts});
      job_.buffers.insert(info->buffer);
      job_.memories.insert(range->memory);
    }
  }
  if (declared.descriptors <= kMaxSummarisedElements) return;
  std::vector all =
      bindings.At(kPoint, {declared.set, declared.binding}).value_or(std::vector<VkDescriptorBufferInfo>());
  std::erase_if(all, [](const VkDescriptorBufferInfo& info) { return info.buffer == VK_NULL_HANDLE; });
  if (all.size() > seen) item.omissions.insert(Omission::kLongArray);
}

}  // namespace shaderlog::agent
