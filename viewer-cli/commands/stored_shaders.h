#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "lib/client/client.h"
#include "lib/spirv/logpoints/search.h"

namespace shaderlog::cli {

// A shader of a stored run.
struct StoredShader {
  const Run& run;
  const Shader& shader;
  std::string_view pipeline;              // The debug name of a pipeline that ran it, if any.
  const spirv::Module* module = nullptr;  // Null if it can't be read.
  std::string problem;                    // Why not.
  spirv::SourceNames names;

  spirv::EntryPoint entry() const { return FindEntryPoint(*module, shader.entry, shader.stage); }
  // Whether the logpoint is for it. Both of these need the module.
  bool Matches(const Logpoint& logpoint) const;
};

// Visits each shader that the filter selects, with its code. `visit` may use the client. The result says why
// a logpoint matches none of them.
spirv::LogpointSearch ForEachStoredShader(client::Client& client, const std::vector<FilterTerm>& terms,
                                          const std::function<void(const StoredShader&)>& visit);

// Prints a notice for each logpoint that no shader of the runs has taken up.
void PrintLogpointMisses(client::Client& client, std::span<const Run> runs,
                         std::span<const std::string> logpoints);

}  // namespace shaderlog::cli
