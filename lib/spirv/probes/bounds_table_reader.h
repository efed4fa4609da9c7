#pragma once

#include <array>
#include <map>
#include <optional>

#include "lib/spirv/pass.h"

namespace shaderlog::spirv {

// Emits the code that reads a command's BoundsTable (lib/packet/bounds_table.h). An invocation copies what it
// needs into private variables as it starts. Without a table, counts and ranges are kUnknownBound.
class BoundsTableReader {
 public:
  BoundsTableReader(Editor& editor, const Logger& logger)
      : editor_(editor),
        push_block_(logger.push_block()),
        may_loop_(logger.target().driver_rounds == UINT32_MAX) {}

  // Each `variable` must have a set and a binding.
  Id EmitDescriptorCount(Builder& code, Id variable);
  // These emit the range of a uniform buffer in bytes. `element` is 0 unless the variable is an array, and
  // `index` is the id of a uint.
  Id EmitUniformRange(Builder& code, Id variable, uint32_t element);
  Id EmitUniformRangeAt(Builder& code, Id variable, Id index);
  // Emits whether one of the program's buffers holds `bytes` at an address, whose low word comes first.
  // Without a table, only the first page counts as outside.
  Id EmitIsInBuffer(Builder& code, std::span<const Id> address, Id bytes);

  // Call it once, after the last of those.
  void ReadAtEntry();

 private:
  // Private variables. Those that nothing needs are 0.
  struct Binding {
    Id descriptors = 0;
    std::map<uint32_t, Id> ranges;  // By element.
    Id place = 0;                   // What LoadRange takes, for an element that is chosen as the shader runs.
  };
  struct Search {
    Id index = 0;  // These four are private quads. This has an address to read, and 1 if an index is there.
    Id late = 0;
    Id root = 0;
    Id last_leaf = 0;
    Id function = 0;  // bool IsInBuffer(uint low, uint high, uint bytes)
  };
  using Bindings = std::map<uint32_t, Binding>;

  Binding& BindingOf(Id variable);
  const MemoryViews& Views();
  Id AddPrivateQuad() { return editor_.AddPrivate(editor_.Vector(editor_.Uint(), 4)); }
  std::array<Id, 2> SlotUnless(Builder& code, Id is_valid, std::span<const Id> address) const;
  std::array<Id, 4> LoadQuad(Builder& code, std::span<const Id> address, Id index);
  std::array<Id, 4> LoadQuadOrZeros(Builder& code, Id is_valid, std::span<const Id> address, Id index);
  Id LoadRange(Builder& code, std::span<const Id> place, Id element);
  Search GenerateSearch();
  void ReadSet(Builder& code, std::span<const Id> set, const Bindings& bindings);

  Editor& editor_;
  const PushBlock& push_block_;
  const bool may_loop_;  // Some drivers would take our rounds from the program's.
  std::optional<MemoryViews> views_;
  std::map<uint32_t, Bindings> sets_;
  std::optional<Search> search_;
};

}  // namespace shaderlog::spirv
