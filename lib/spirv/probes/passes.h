// The passes behind --trace and --check. docs/checks.md says what each finds. An instruction that a pass
// doesn't understand is counted as skipped, and never fails the rewrite.
#pragma once

#include <functional>
#include <string_view>

#include "lib/base/error.h"
#include "lib/spirv/debug/debug_info.h"
#include "lib/spirv/pass.h"

namespace shaderlog::spirv {

void Trace(Editor& editor, Logger& logger);
void CheckBounds(Editor& editor, Logger& logger);
// These two belong to the bounds check.
void CheckTexels(Editor& editor, Logger& logger);
void CheckClampedIndices(Editor& editor, Logger& logger);
void CheckUniformity(Editor& editor, Logger& logger);
void CheckLoops(Editor& editor, Logger& logger);
void CheckUninitialized(Editor& editor, Logger& logger);
void CheckNans(Editor& editor, Logger& logger);
void CheckIntegers(Editor& editor, Logger& logger);
void CheckOverflow(Editor& editor, Logger& logger);
// Logs shared-access events, from which the agent finds races.
void CheckRaces(Editor& editor, Logger& logger);
// Records what each command touches, from which the agent finds hazards.
void RecordTouches(Editor& editor, Logger& logger);

// Visits each instruction that the entry point can reach, in the module's order. If a visit throws, that
// instruction counts as skipped by `pass`, for the error's reason.
inline void Walk(Editor& editor, Logger& logger, std::string_view pass,
                 const std::function<void(Instruction, const SourceLines&)>& visit) {
  SourceLines lines(editor.module());
  for (const std::span<const Instruction> function : editor.functions()) {
    for (const Instruction instruction : function) {
      lines.Visit(instruction);
      try {
        visit(instruction, lines);
      } catch (const Error& error) {
        logger.Skip(fmt::format("{}: {}", pass, error.what()));
      }
    }
  }
}

}  // namespace shaderlog::spirv
