#pragma once

#include <map>
#include <span>
#include <vector>

#include "lib/spirv/pass.h"
#include "lib/spirv/uninit/memory.h"
#include "lib/spirv/uninit/packed_shadow.h"
#include "lib/spirv/uninit/sizes.h"

namespace shaderlog::spirv::uninit {

// Keeps the shadows of variables, and declares each when it is first used. A coarse variable has a
// PackedShadow, and any other has a private array with a word for each scalar. A function's variables can
// have private shadows because no function calls itself.
//
// An access that is out of bounds counts as set, and stays within the shadow.
class ShadowMemory {
 public:
  // Gives an obstacle to each workgroup variable whose shadow has no room.
  ShadowMemory(Editor& editor, Logger& logger, const Components& components, Memory& memory);

  std::vector<Id> Load(Builder& code, const Place& place, bool may_have_label);
  // Any scalars beyond `shadows` become set.
  void Store(Builder& code, const Place& place, std::vector<Id> shadows);
  // See PackedShadow::Mark. Atomics reach only workgroup memory.
  void Mark(Builder& code, const Place& place, Id label);
  // Emits a test of whether all the indices of a place are in bounds.
  Id IsInside(Builder& code, const Place& place) { return Locate(code, place).is_inside; }
  bool MayUseWorkgroupMemory() const { return !has_room_.empty(); }
  // Gives a function or private variable the shadow that it has where it is declared.
  void Reset(Builder& code, const Variable& variable);
  // Emits the code for the start of the entry point, which makes workgroup memory unset. Returns a boolean
  // that holds in one invocation of each workgroup if specialization has left a shadow no room, or 0 if it
  // can't.
  Id Start(Builder& code);

 private:
  void AllotWorkgroupMemory(Memory& memory);
  Size WordsFor(const Variable& variable);
  PackedShadow::Run Locate(Builder& code, const Place& place);
  uint32_t RunLengthOf(const Place& place) const;
  PackedShadow& Packed(const Variable& variable);
  Id ArrayOf(const Variable& variable);
  Id ArrayTypeOf(const Variable& variable);
  Id PointerTo(Builder& code, const Variable& variable, Id first, uint32_t offset);

  Editor& editor_;
  Logger& logger_;
  const Components& components_;
  Sizes sizes_;
  // These are by variable.
  std::map<Id, Id> arrays_;
  std::map<Id, PackedShadow> packed_;
  std::map<Id, Id> has_room_;  // For each workgroup variable, as PackedShadow takes it.
};

}  // namespace shaderlog::spirv::uninit
