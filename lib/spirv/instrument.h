#pragma once

#include <cstdint>
#include <vector>

#include "lib/record/definitions.h"
#include "lib/spirv/entry_point.h"
#include "lib/spirv/site_keys.h"
#include "lib/spirv/target.h"

namespace shaderlog::spirv {

// What became of a logpoint in a shader that holds its place.
struct LogpointReport {
  std::string logpoint;
  uint32_t places = 0;             // Where it logs. An inlined line may have several.
  uint32_t refused_places = 0;     // Where it makes no sense, or can't be done.
  std::vector<std::string> notes;  // Why, and whatever else the user should know.

  // Returns a sentence for the user. `shader` describes the shader.
  std::string Describe(std::string_view shader) const;
};

// Returns how every message about a logpoint starts.
std::string LogpointPrefix(std::string_view logpoint);

// The result of rewriting one entry point.
struct Instrumented {
  Words code;               // A module with the one entry point.
  std::vector<Site> sites;  // Their `id` and `shader` are for the caller to assign.
  uint32_t keys = 0;        // How many site keys the sites use.
  uint32_t skipped = 0;     // These two have the same meaning as in Shader.
  std::string skipped_why;
  std::vector<LogpointReport> logpoints;
};

// Returns a first site key that depends only on the shader. The shader is then rewritten the same way in
// every run, so pipeline caches keep working.
uint32_t PreferredSiteKey(uint64_t module_hash, EntryPoint entry);

// Rewrites an entry point in two ways:
// - It logs its printfs and whatever `probes` asks for, under `site_keys`.
// - It leaves the last 8 bytes of the push constants to the slot's address.
// Throws an Error that says why if the entry point can't be rewritten.
Instrumented Instrument(const Module& module, EntryPoint entry, const Target& target, SiteKeys site_keys,
                        const Probes& probes = {});

// Makes only the second of those changes, for a shader that doesn't log but may run beside one that does.
Words MovePushConstants(const Module& module, EntryPoint entry, const Target& target);

}  // namespace shaderlog::spirv
