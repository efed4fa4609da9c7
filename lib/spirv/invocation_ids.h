#pragma once

#include <vector>

#include "lib/record/definitions.h"
#include "lib/spirv/builtins.h"
#include "lib/spirv/target.h"

namespace shaderlog::spirv {

// Emits loads of the words that say which invocation wrote a packet, in the layout of lib/packet/packet.h.
class InvocationIdLoader {
 public:
  InvocationIdLoader(Editor& editor, const Target& target);

  // Every site of the entry point has the same extra ids and fragment fields.
  ExtraIds extra_ids() const { return extra_ids_; }
  FragmentFields fragment_fields() const { return fragment_fields_; }

  std::vector<Id> LoadGeometry(Builder& code);
  // Returns the id columns, followed by the extra ids.
  std::vector<Id> LoadColumns(Builder& code);
  std::vector<Id> LoadFragmentFields(Builder& code);
  BuiltIns& built_ins() { return built_ins_; }
  Id LoadIsHelper(Builder& code) { return built_ins_.LoadIsHelper(code); }

 private:
  std::vector<Id> LoadIdColumns(Builder& code);
  bool ShadesEverySample() const;

  Editor& editor_;
  Stage stage_;
  BuiltIns built_ins_;
  ExtraIds extra_ids_;
  FragmentFields fragment_fields_;
};

}  // namespace shaderlog::spirv
