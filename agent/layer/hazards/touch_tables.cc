#include "agent/layer/hazards/touch_tables.h"

#include <algorithm>
#include <cstring>

namespace shaderlog::agent {
namespace {

constexpr size_t TableWords(size_t measures) { return (1 + measures) * kTouchEntryWords; }
static_assert(TableWords(spirv::ResourceAccesses::kMaxMeasures) * sizeof(uint32_t) <=
              SlotPool::kMinPageBytes);

// Turns a mask of the binding's words into one of its memory's.
uint32_t ResiduesInMemory(uint32_t mask, uint32_t period, uint64_t binding_start) {
  if (mask == AllResidues(period) || binding_start % sizeof(uint32_t) != 0) return ~0U;
  const uint64_t shifted = uint64_t{mask} << binding_start / sizeof(uint32_t) % period;
  return static_cast<uint32_t>(shifted | shifted >> period) & AllResidues(period);
}

std::optional<MemoryRange> TouchedBytes(const PlacedPart& bound, const spirv::Measure& measure,
                                        std::span<const uint32_t> entry) {
  MemoryRange range = bound.range;
  uint64_t begin = measure.access.begin;
  uint64_t end = std::min(measure.access.end, bound.part.size);
  if (measure.is_computed) begin = std::max<uint64_t>(begin, ~entry[1]);
  if (measure.is_computed && entry[0] != kTouchedToTheEnd) {
    end = std::min<uint64_t>(end, entry[0]);
    for (size_t i = 0; i < kTouchPeriods.size(); ++i)
      range.masks[i] = ResiduesInMemory(entry[2 + i], kTouchPeriods[i], bound.range.begin);
  }
  if (begin >= end) return std::nullopt;
  range.begin = bound.range.begin + begin;
  range.end = bound.range.begin + end;
  return range;
}

MemoryRange TouchedTexels(MemoryRange view, std::span<const uint32_t> entry) {
  for (size_t i = 0; i < kImageAxes; ++i) {
    const uint32_t first = ~entry[2 * i + 1];
    view.box[i] = view.box[i].Part(first, entry[2 * i] - first);
  }
  return view;
}

// Adds the parts of one access. One that lies within an earlier part would only repeat its hazards.
void AddTouched(const Access& access, size_t index,
                const std::shared_ptr<const spirv::ResourceAccesses>& code, std::span<const uint32_t> table,
                QueuedBatch::Command& out) {
  const auto first_part = static_cast<ptrdiff_t>(out.size());
  for (size_t i = 0; i < code->measures.size(); ++i) {
    const spirv::Measure& measure = code->measures[i];
    const std::span entry = table.subspan(TableWords(i), kTouchEntryWords);
    if (measure.part_of != index || entry[0] == 0) continue;
    if (measure.access.elements > 1 && (entry[kElementMaskWord] >> access.info->descriptor.element & 1) == 0)
      continue;
    const std::optional<MemoryRange> range = IsImage(measure.access.resource)
                                                 ? TouchedTexels(access.range, entry)
                                                 : TouchedBytes(access.info->bound, measure, entry);
    const auto covers = [&](const Access& part) { return range && part.range.Covers(*range); };
    if (!range || std::any_of(out.begin() + first_part, out.end(), covers)) continue;
    auto info = std::make_shared<AccessInfo>(*access.info);
    info->code = {code, &measure.access};
    out.push_back({*range, access.scope, access.use, access.is_draw, std::move(info)});
  }
}

}  // namespace

std::shared_ptr<const OpenTouchTable> TouchTables::Open(const Slot& command, Stage stage, size_t measures) {
  const MutexLock lock(mutex_);
  DeviceWords& directory = directories_[&command];
  if (directory.words.empty()) directory = memory_.AddWords(size_t{2} * kTouchStages);
  Table& table = tables_[{&command, stage}];
  if (auto open = table.open.lock()) return open;
  if (table.memory.words.empty()) {
    table.memory = memory_.AddWords(TableWords(measures));
    std::memcpy(&directory.words[2 * static_cast<size_t>(stage)], &table.memory.address, sizeof(uint64_t));
  } else {
    std::ranges::fill(table.memory.words, 0);
  }
  auto open = std::make_shared<const OpenTouchTable>(
      OpenTouchTable{shared_from_this(), table.memory.words, directory.address});
  table.open = open;
  return open;
}

void NarrowToTouched(QueuedBatch::Command& accesses,
                     const std::shared_ptr<const spirv::ResourceAccesses>& code, const OpenTouchTable& table,
                     bool is_known_rewritten) {
  const std::vector<uint32_t> words(table.words.begin(), table.words.end());  // Each read may cross a bus.
  if (words[0] == 0 && !is_known_rewritten) return;
  QueuedBatch::Command narrowed;
  for (Access& access : accesses) {
    const auto measure =
        std::ranges::find(code->measures, access.info->code.get(),
                          [&](const spirv::Measure& one) { return &code->accesses[one.part_of]; });
    if (measure == code->measures.end()) {
      narrowed.push_back(std::move(access));
    } else {
      AddTouched(access, measure->part_of, code, words, narrowed);
    }
  }
  accesses = std::move(narrowed);
}

}  // namespace shaderlog::agent
