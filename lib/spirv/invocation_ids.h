#pragma once

#include <vector>

#include "lib/record/definitions.h"
#include "lib/spirv/builtins.h"
#include "lib/spirv/target.h"

namespace shaderlog::spirv {

// Loads the words that tell a packet's reader who wrote it, as lib/packet/packet.h lays them out.
class InvocationIdLoader {
 public:
  InvocationIdLoader(Editor& editor, const Target& target);

  // The same for every site of the entry point.
  ExtraIds extra_ids() const { return extra_ids_; }

  std::vector<Id> LoadGeometry(Builder& code);
  // The id columns, then the extra ids.
  std::vector<Id> LoadColumns(Builder& code);
  BuiltIns& built_ins() { return built_ins_; }
  Id LoadIsHelper(Builder& code) { return built_ins_.LoadIsHelper(code); }

 private:
  std::vector<Id> LoadIdColumns(Builder& code);
  bool ShadesEverySample() const;

  Editor& editor_;
  Stage stage_;
  BuiltIns built_ins_;
  ExtraIds extra_ids_;
};

}  // namespace shaderlog::spirv
