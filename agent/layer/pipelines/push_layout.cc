#include "agent/layer/pipelines/push_layout.h"

#include <algorithm>

#include "lib/base/bytes.h"

namespace shaderlog::agent {
namespace {

// A stage may be in one range only. So each range is extended to the end, and the other stages share one for
// the last 8 bytes. The result is ordered by offset.
std::vector<VkPushConstantRange> WidenRanges(std::span<const VkPushConstantRange> ranges,
                                             const DeviceTraits& traits) {
  const uint32_t end = traits.push_constant_bytes;
  const uint32_t tail = TailOffset(end);
  std::vector<VkPushConstantRange> widened;
  VkShaderStageFlags other_stages = traits.stages;
  for (const VkPushConstantRange& range : ranges) {
    const uint32_t offset = std::min(range.offset, tail);
    widened.push_back({range.stageFlags, offset, end - offset});
    other_stages &= ~range.stageFlags;
  }
  if (other_stages != 0) widened.push_back({other_stages, tail, end - tail});
  std::ranges::sort(widened, {}, [](const auto& range) { return std::pair(range.offset, range.stageFlags); });
  return widened;
}

}  // namespace

PushLayout::PushLayout(const Driver& driver, std::span<const VkPushConstantRange> original)
    : driver_(driver), ranges_(WidenRanges(original, driver.traits)) {
  for (const VkPushConstantRange& range : original) {
    program_stages_ |= range.stageFlags;
    program_uses_tail_ |= range.offset + range.size > TailOffset(bytes());
  }
  VkShaderStageFlags stages = 0;
  for (size_t i = 0; i < ranges_.size(); ++i) {
    stages |= ranges_[i].stageFlags;
    const uint32_t end = i + 1 < ranges_.size() ? ranges_[i + 1].offset : ~0U;
    if (ranges_[i].offset < end) pieces_.push_back({ranges_[i].offset, end, stages});
  }
  VkPipelineLayoutCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
  // Such shaders need it of the layout that pushed (VUID 12491), and others don't mind it.
  if (driver.traits.has_independent_shaders) info.flags = VK_PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS_BIT_EXT;
  WriteRangesTo(info);
  Check(driver.next.CreatePipelineLayout(driver.device, &info, nullptr, &handle_),
        "create a pipeline layout");
}

PushLayout::PushLayout(const Driver& driver)
    : driver_(driver), program_stages_(VK_SHADER_STAGE_ALL), program_uses_tail_(true) {}

PushLayout::~PushLayout() {
  if (!is_push_data()) driver_.next.DestroyPipelineLayout(driver_.device, handle_, nullptr);
}

void PushLayout::PushOtherwise(VkCommandBuffer commands, uint32_t offset, uint32_t size, const void* values,
                               VkPipelineLayout through) const {
  if (is_push_data()) {
    const VkPushDataInfoEXT info{VK_STRUCTURE_TYPE_PUSH_DATA_INFO_EXT, nullptr, offset, {values, size}};
    return driver_.next.CmdPushDataEXT(commands, &info);
  }
  for (const Piece& piece : pieces_) {
    const uint32_t begin = std::max(offset, piece.begin);
    const uint32_t end = std::min(offset + size, piece.end);
    if (begin < end)
      push_(commands, through, piece.stages, begin, end - begin,
            static_cast<const char*>(values) + (begin - offset));
  }
}

std::shared_ptr<const PushLayout> PushLayouts::For(std::span<const VkPushConstantRange> original) {
  const MutexLock lock(mutex_);
  auto found = layouts_.find(AsBytes(original));
  if (found == layouts_.end()) {
    found = layouts_.emplace(AsBytes(original), std::make_shared<PushLayout>(driver_, original)).first;
  }
  return found->second;
}

}  // namespace shaderlog::agent
