// Prints `trace --source`. Both functions free each replay once it is printed, and return whether anything
// was.
#pragma once

#include "lib/debugger/statement_filter.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

// The threads of a command stand side by side: up to eight, or as many as fit the terminal.
bool PrintSourceTables(Output& out, debugger::Recording& recording, const debugger::StatementFilter& filter);
bool PrintSourceJson(Output& out, debugger::Recording& recording, const debugger::StatementFilter& filter);

}  // namespace shaderlog::cli
