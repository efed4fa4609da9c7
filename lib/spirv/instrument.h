#pragma once

#include <cstdint>
#include <vector>

#include "lib/record/definitions.h"
#include "lib/spirv/entry_point.h"
#include "lib/spirv/target.h"

namespace shaderlog::spirv {

struct Instrumented {
  Words code;               // A module with the one entry point.
  std::vector<Site> sites;  // Their `id` and `shader` are for the caller to assign.
  uint32_t keys = 0;        // How many they have.
  uint32_t skipped = 0;     // As a Shader has these two.
  std::string skipped_why;
};

// A first site key that follows from the shader alone, so that it is rewritten alike in every run, and
// pipeline caches keep working.
uint32_t PreferredSiteKey(uint64_t module_hash, EntryPoint entry);

// Rewrites an entry point to log its printfs and what `probes` ask for, under consecutive keys from
// `first_site_key`, and to leave the push constant tail to the slot's address. Throws an error that says why
// if it can't.
Instrumented Instrument(const Module& module, EntryPoint entry, const Target& target, uint32_t first_site_key,
                        const Probes& probes = {});

// Only the second of those: for a shader that doesn't log, but may run beside one that does.
Words MovePushConstants(const Module& module, EntryPoint entry, const Target& target);

}  // namespace shaderlog::spirv
