// The passes behind --trace and --check. docs/checks.md says what each finds. None fails over an instruction
// that it doesn't understand: it has the logger count that as skipped.
#pragma once

#include "lib/spirv/pass.h"

namespace shaderlog::spirv {

void Trace(Editor& editor, Logger& logger);
void CheckBounds(Editor& editor, Logger& logger);
void CheckNans(Editor& editor, Logger& logger);
// Logs SharedAccessEvent, for agent/capture/race_detector.h.
void CheckRaces(Editor& editor, Logger& logger);

}  // namespace shaderlog::spirv
