#pragma once

#include <map>
#include <memory>
#include <vector>

#include "agent/layer/bounds/table_memory.h"
#include "agent/layer/resources/bindings.h"
#include "lib/packet/bounds_table.h"

namespace shaderlog::agent {

// Writes a BoundsTable for each of one recording's commands, from the descriptors as they are at a submit.
class BoundsTableWriter {
 public:
  // With `may_outlive_updates`, the tables leave out what the program may change while they are in use.
  BoundsTableWriter(const AddressTable& buffers, bool may_outlive_updates)
      : buffers_(buffers), may_outlive_updates_(may_outlive_updates) {}

  void AddCommand(Slot& slot, VkPipelineBindPoint point, const Bindings& bindings);
  bool empty() const { return commands_.empty(); }

  // Points the slots at their tables, which last as long as the result.
  std::shared_ptr<const TableMemory::Block> Write(TableMemory& memory, uint64_t address_index) const;

 private:
  struct CommandTable {
    Slot* slot;
    std::vector<BoundSetEntry> sets;  // Their addresses count from the start of `set_words_`.
  };

  BoundSetEntry AddSet(VkPipelineBindPoint point, const Bindings::Set& set, const Bindings& bindings);
  uint32_t RangeOf(const VkDescriptorBufferInfo& info) const;

  const AddressTable& buffers_;
  const bool may_outlive_updates_;
  std::vector<uint32_t> set_words_;
  std::map<const DescriptorSet*, BoundSetEntry> added_sets_;
  std::vector<CommandTable> commands_;
};

}  // namespace shaderlog::agent
