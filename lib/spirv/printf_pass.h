#pragma once

#include <cstdint>

#include "lib/spirv/pass.h"

namespace shaderlog::spirv {

bool IsPrintf(const Module& module, Instruction instruction);
// How many NonSemantic.DebugPrintf calls the entry point can reach.
uint32_t CountPrintfs(const Module& module, EntryPoint entry);

// A Pass. Turns those calls into records, and leaves no trace of the instruction set, so that neither the
// driver nor another layer prints them again.
void LogPrintfs(Editor& editor, Logger& logger);

}  // namespace shaderlog::spirv
