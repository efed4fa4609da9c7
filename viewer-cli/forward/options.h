// The flags of `shaderlog forward`. The CLI checks them, and hands them on to the program that does the work.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/secret_variables.h"
#include "lib/base/units.h"
#include "lib/record/filter.h"
#include "viewer-cli/common/subcommand.h"

namespace shaderlog::cli {

constexpr const char* kUserVariable = "SHADERLOG_CLICKHOUSE_USER";

struct ForwardOptions {
  // Returns every flag except the filters. They write to this object, which must outlive them.
  std::vector<Flag> Flags();

  std::string url;                     // It ends with a slash, and has no credentials or parameters.
  std::string database = "shaderlog";  // Safe between backquotes.
  std::string credentials_file, ca_file, cursor_file;
  bool follow = false;
  bool compress = false;
  bool from_start = false;
  uint64_t batch_bytes = 64 * kMiB;
  std::chrono::microseconds interval = std::chrono::seconds(5);
  std::optional<std::chrono::microseconds> give_up;
  std::vector<FilterTerm> filter;
};

}  // namespace shaderlog::cli
