#pragma once

#include <functional>
#include <string_view>

#include "lib/spirv/pass.h"
#include "lib/spirv/source_lines.h"

namespace shaderlog::spirv {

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
