// Some accesses meet other invocations' writes on purpose. A spin loop polls a flag, and a compare-and-swap
// loop starts from a guess. This finds them by what their values decide.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "lib/record/shared_access_event.h"
#include "lib/spirv/editor.h"
#include "lib/spirv/pointers.h"

namespace shaderlog::spirv {

// Returns whether the program has asked that other workgroups see the access, or that it see theirs.
bool IsCoherent(const Module& module, Instruction instruction, const Access& access);

class AccessRoles {
 public:
  explicit AccessRoles(const Editor& editor);

  // An update that changes nothing, such as adding 0, counts as a read.
  SharedAccessEvent::Kind KindOf(Instruction instruction, const Access& access) const;
  SharedAccessEvent::Role RoleOf(Instruction instruction, const Access& access) const;
  // Returns the kSignal and kObserve bits of an access.
  uint32_t SyncOf(Instruction instruction, const Access& access) const;

 private:
  const Module& module_;
  std::unordered_set<Id> unused_;                          // The results of atomics that nothing reads.
  std::unordered_map<Id, SharedAccessEvent::Role> reads_;  // The polls and guesses, by result.
  bool has_plain_polls_ = false;
};

}  // namespace shaderlog::spirv
