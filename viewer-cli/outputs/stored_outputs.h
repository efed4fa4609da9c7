// Reads back what `run --outputs` stored.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/client/client.h"
#include "lib/record/output_summary.h"
#include "viewer-cli/render/json.h"

namespace shaderlog::cli {

struct OutputRow {
  RunId run{};
  Origin origin;        // It has every number.
  uint64_t shader = 0;  // The module's hash.
  OutputSummary summary;

  uint64_t dispatch() const { return origin.dispatch.value_or(0); }
  std::string ShaderText() const { return fmt::format("{:016x}", shader); }
  // Returns text such as "buffer 2 'logits' (set 0, binding 1)".
  std::string DescribeBuffer() const;
  // Returns text such as "pipeline 'softmax'", or "shader 1f0c33ab" if that has no name.
  std::string DescribeWriter() const;
  // Returns one of the summary's fields, by its name in JSON. It is empty if the row lacks the field.
  std::string FieldText(std::string_view name) const;
  RawJson AsJson() const;
};

// The commands for which one reason left something without a summary.
struct OmittedCommands {
  uint64_t count = 0;
  uint64_t first = 0;
};
using Omissions = std::map<std::string, OmittedCommands>;  // By reason.

// Returns text such as "storage images..., in 3 commands from dispatch 7 on".
std::string DescribeOmission(const Omissions::value_type& omission);

// Visits the rows that the filter selects, in order of dispatch within each run. Returns the omissions that
// it selects.
Omissions ForEachOutput(client::Client& client, std::vector<FilterTerm> filter,
                        const std::function<void(OutputRow)>& visit);

// Returns how many records the filter selects, apart from summaries and omissions. It must name no site.
uint64_t CountApartFromOutputs(client::Client& client, std::vector<FilterTerm> filter);

// What a run's definitions say of its outputs.
struct OutputsOfRun {
  bool has_any = false;  // Summaries or omissions.
  std::vector<std::string> command_line;

  static OutputsOfRun Find(client::Client& client, RunId run);
  // Returns a shell command that captures the program again, with these flags for `run`.
  std::string RunAgain(std::string_view flags) const;
};

}  // namespace shaderlog::cli
