#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "lib/spirv/pass.h"

namespace shaderlog::spirv::uninit {

// Makes labels, and logs those that have had an effect as the invocation ends.
//
// A finding belongs to the use that made the label, so its site is known only as the shader runs. That is why
// Findings can't log it. The lines that have effects share kLatches latches, and each keeps its least label.
class Reporter {
 public:
  static constexpr size_t kLatches = 8;

  Reporter(Editor& editor, Logger& logger) : editor_(editor), logger_(logger) {}

  // Emits the label of a use. `format` has a %r for each of at most two `indices`, which are 32-bit unsigned
  // integers.
  Id Label(Builder& code, Level level, const SourceLine& source, std::string format,
           std::span<const Id> indices);
  // Says that the code may add kHarmless to any label, because the value was multiplied by zero.
  void ExpectHarmless() { expects_harmless_ = true; }
  // Emits code that notes a label, unless it is kSet. `line` chooses the latch, and is logged unless the
  // shader computes `logged_line` in its place.
  void NoteEffect(Builder& code, Id label, uint32_t line, std::optional<Id> logged_line = {});
  // Call it once, after the rest.
  void LogAtExit();

 private:
  struct Use {
    Level level{};
    SourceLine source;
    std::string format;
    uint32_t indices = 0;
  };
  struct Latch {
    Id label = 0, line = 0, times = 0;  // Private variables.
    Id function = 0;                    // void Note(uint label, uint line)
  };

  Latch NewLatch();
  Id EmitSiteOf(Builder& code, Id label);
  Id GenerateLog(CompactPacketWriter& writer);
  Id GenerateLogOfLatches(CompactPacketWriter& writer);

  Editor& editor_;
  Logger& logger_;
  std::vector<Use> uses_;  // A use's number is its index plus 1.
  std::map<std::tuple<Level, std::string, uint32_t, std::string>, uint32_t> numbers_;
  std::vector<Latch> latches_;
  size_t lines_ = 0;  // How many have had effects.
  uint32_t last_line_ = 0;
  bool has_lines_ = false;
  bool expects_harmless_ = false;
};

}  // namespace shaderlog::spirv::uninit
