#pragma once

#include <string>
#include <vector>

#include "lib/spirv/probes/findings.h"

namespace shaderlog::spirv {

// Keeps only an invocation's first finding of one kind, as the number of its site and one word. That costs
// less in a loop than Findings::Note does, and the site may be chosen as the shader runs.
class FirstFinding {
 public:
  // The arguments must outlive it. `kind` is how the word is printed.
  FirstFinding(Editor& editor, Findings& findings, const Names& names, ScalarKind kind)
      : editor_(editor), findings_(findings), names_(names), kind_(kind) {}

  // Returns the site's number, from 1. The word follows `text` in its message.
  uint32_t AddSite(Instruction instruction, SourceLine source, std::string text);
  // Emits code that keeps a finding. The ids are of 32-bit unsigned integers, and a `site` of 0 is none.
  void Keep(Builder& code, Id site, Id word);
  // Call it once, before Findings::LogAtExit.
  void NoteAtExit();

 private:
  struct Place {
    Instruction instruction;
    SourceLine source;
    std::string text;
  };

  Editor& editor_;
  Findings& findings_;
  const Names& names_;
  ScalarKind kind_;
  std::vector<Place> places_;
  Id kept_site_ = 0;  // Private variables.
  Id kept_word_ = 0;
};

}  // namespace shaderlog::spirv
