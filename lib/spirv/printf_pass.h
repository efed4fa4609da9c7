#pragma once

#include <cstdint>

#include "lib/spirv/pass.h"

namespace shaderlog::spirv {

bool IsPrintf(const Module& module, Instruction instruction);
// Returns how many NonSemantic.DebugPrintf messages the entry point can reach.
uint32_t CountPrintfs(const Module& module, EntryPoint entry);

// The Pass that links those calls into records. It removes the instruction set too, so that neither the
// driver nor another layer prints them again.
void LogPrintfs(Editor& editor, Logger& logger);

}  // namespace shaderlog::spirv
