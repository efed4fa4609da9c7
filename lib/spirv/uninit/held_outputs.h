#pragma once

#include <map>
#include <vector>

#include "lib/spirv/uninit/analysis.h"
#include "lib/spirv/uninit/reporter.h"

namespace shaderlog::spirv::uninit {

// Only the last value of a vertex's or a fragment's output leaves the shader, and none if it is discarded. So
// the labels that go there are held until the invocation ends. That is done for each output that may get an
// unset value, provided that it is only loaded and stored, at constant indices.
class HeldOutputs {
 public:
  HeldOutputs(Editor& editor, const Components& components, const Analysis& analysis);

  bool IsAccessedBy(Instruction instruction) const { return targets_.contains(instruction.words().data()); }
  // `labels` has one for each scalar that is stored.
  void Hold(Builder& code, Instruction store, std::span<const Id> labels, uint32_t line);
  // What is loaded isn't followed any further, so it counts as having left.
  void Release(Builder& code, Instruction load, Reporter& reporter) const;
  void Discard(Builder& code) const;
  // Call it once, before Reporter::LogAtExit.
  void NoteAtExit(Reporter& reporter) const;

 private:
  struct Scalar {
    Id label = 0, line = 0;  // Private variables.
  };
  struct Output {
    std::vector<Scalar> scalars;
    uint32_t last_line = 0;
  };
  struct Target {
    Id output = 0;
    uint32_t first_scalar = 0;
  };

  static void Note(Builder& code, std::span<const Scalar> scalars, uint32_t last_line, Reporter& reporter);
  std::optional<uint32_t> FirstScalarOf(const PointerPath& path) const;

  Editor& editor_;
  const Components& components_;
  std::map<Id, Output> outputs_;
  std::map<const uint32_t*, Target> targets_;  // By the load's or the store's first word.
};

}  // namespace shaderlog::spirv::uninit
