#include "agent/layer/bounds/table_writer.h"

#include <algorithm>
#include <cstring>

namespace shaderlog::agent {
namespace {

constexpr uint32_t kMaxUniformRanges = 4096;  // Of one binding.
constexpr size_t kEntryWords = sizeof(BindingEntry) / sizeof(uint32_t);

// Returns the least number modulo which the layout's bindings all differ. They may be far apart.
uint32_t ModulusFor(const SetLayout& layout) {
  for (auto modulus = static_cast<uint32_t>(layout.bindings().size());; ++modulus) {
    std::vector<bool> is_taken(modulus);
    const auto takes_its_place = [&](const auto& binding) {
      if (is_taken[binding.first % modulus]) return false;
      is_taken[binding.first % modulus] = true;
      return true;
    };
    if (std::ranges::all_of(layout.bindings(), takes_its_place)) return modulus;
  }
}

bool MayBeUniformBuffer(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
         type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT;
}

}  // namespace

void BoundsTableWriter::AddCommand(Slot& slot, VkPipelineBindPoint point, const Bindings& bindings) {
  CommandTable& command = commands_.emplace_back(CommandTable{&slot});
  for (const Bindings::Set& set : bindings.SetsAt(point)) {
    command.sets.resize(set.number + 1);
    BoundSetEntry& entry = command.sets.back();
    if (set.allocated == nullptr) {
      entry = AddSet(point, set, bindings);
    } else {
      const auto [added, is_new] = added_sets_.try_emplace(set.allocated);
      if (is_new) added->second = AddSet(point, set, bindings);
      entry = added->second;
    }
  }
}

BoundSetEntry BoundsTableWriter::AddSet(VkPipelineBindPoint point, const Bindings::Set& set,
                                        const Bindings& bindings) {
  constexpr VkDescriptorBindingFlags kUpdatedLate =
      VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT | VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT;
  const uint32_t modulus = ModulusFor(*set.layout);
  std::vector<BindingEntry> entries(modulus);
  std::vector<uint32_t> ranges;
  for (const auto& [number, binding] : set.layout->bindings()) {
    const bool is_variable = (binding.flags & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) != 0;
    const uint32_t count =
        is_variable && set.allocated != nullptr ? set.allocated->variable_count() : binding.count;
    const size_t first = ranges.size();
    if (binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) {
      ranges.push_back(count);  // Its count is in bytes.
    } else if (MayBeUniformBuffer(binding.type) &&
               !(may_outlive_updates_ && (binding.flags & kUpdatedLate) != 0)) {
      for (uint32_t i = 0; i < std::min(count, kMaxUniformRanges); ++i)
        ranges.push_back(
            RangeOf(bindings.Element(point, set.number, {number, i}).value_or(VkDescriptorBufferInfo())));
    }
    entries[number % modulus] = {number, count, static_cast<uint32_t>(modulus * kEntryWords + first),
                                 static_cast<uint32_t>(ranges.size() - first)};
  }
  const size_t start = set_words_.size();
  const size_t range_quads = (ranges.size() + kEntryWords - 1) / kEntryWords;
  set_words_.resize(start + (modulus + range_quads) * kEntryWords);
  std::ranges::copy(std::as_bytes(std::span(entries)),
                    reinterpret_cast<std::byte*>(set_words_.data() + start));
  std::ranges::copy(ranges, set_words_.data() + start + modulus * kEntryWords);
  return {start * sizeof(uint32_t), modulus};
}

uint32_t BoundsTableWriter::RangeOf(const VkDescriptorBufferInfo& info) const {
  if (info.range == 0) return kUnknownBound;  // It was never written.
  if (info.buffer == VK_NULL_HANDLE) return 0;
  VkDeviceSize range = info.range;
  if (const auto buffer = range == VK_WHOLE_SIZE ? buffers_.RangeOf(info.buffer) : std::nullopt)
    range = buffer->size - info.offset;
  return static_cast<uint32_t>(std::min<VkDeviceSize>(range, kUnknownBound));
}

std::shared_ptr<const TableMemory::Block> BoundsTableWriter::Write(TableMemory& memory,
                                                                   uint64_t address_index) const {
  size_t bytes = std::span(set_words_).size_bytes();
  for (const CommandTable& command : commands_)
    bytes += sizeof(BoundsTable) + std::span(command.sets).size_bytes();
  std::shared_ptr<const TableMemory::Block> block = memory.Take(bytes);

  size_t used = 0;
  const auto append = [&](auto values) {
    std::ranges::copy(std::as_bytes(values), reinterpret_cast<std::byte*>(block->data + used));
    used += values.size_bytes();
  };
  append(std::span(set_words_));
  for (const auto& [slot, sets] : commands_) {
    const uint64_t address = block->address + used;
    const BoundsTable header{address_index, static_cast<uint32_t>(sets.size())};
    append(std::span(&header, 1));
    for (const BoundSetEntry& set : sets) {
      const BoundSetEntry placed{block->address + set.address, set.modulus};
      append(std::span(&placed, 1));
    }
    slot->bounds_address = address;
  }
  return block;
}

}  // namespace shaderlog::agent
