// Fetches the SPIR-V that the store keeps.
#pragma once

#include <cstdint>

#include "lib/client/client.h"

namespace shaderlog::client {

// Returns the module with that Shader::hash, exactly as the program supplied it. If the store can't give it,
// the result has no code, and says why. Throws if the daemon is too old to keep modules.
//
// No other request may be under way, so it can't be called from within ForEachRunContents.
StoredModule FetchModule(Client& client, uint64_t hash);
// The same for a shader of this run, which can tell the reason more exactly. A run with --no-modules has
// none, even if another run stored the same module.
StoredModule FetchModule(Client& client, const Run& run, uint64_t hash);

}  // namespace shaderlog::client
