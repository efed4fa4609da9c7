#pragma once

#include "lib/client/listener.h"

namespace shaderlog::cli {

// Returns the listener that prints a client's notices to stderr, and shows its progress there if that is a
// terminal. It is thread-safe, and lives as long as the process.
client::Listener& TerminalListener();

}  // namespace shaderlog::cli
