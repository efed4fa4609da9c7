#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/record/filter.h"
#include "lib/record/probes.h"
#include "viewer-cli/dap/request.h"

namespace shaderlog::cli::dap {

// The arguments of `launch` or `attach`. docs/editors.md describes them.
struct Configuration {
  // Throws an Error that names the wrong argument.
  static Configuration From(const Request& request);

  std::vector<std::string> program;                               // With its arguments. Empty for `attach`.
  std::map<std::string, std::optional<std::string>> environment;  // One without a value is removed.
  Checks checks;
  std::string capture;
  std::vector<FilterTerm> filter;
  std::string folder;  // Absolute, like those below.
  std::vector<std::string> source_folders;
  bool stops_on_entry = false;
  std::vector<std::string> warnings;  // About arguments that look misspelt.
};

}  // namespace shaderlog::cli::dap
