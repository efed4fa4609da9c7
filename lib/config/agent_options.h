// The agent's options. `shaderlog run`, or the user, passes them in SHADERLOG_* environment variables.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/base/enum_names.h"
#include "lib/base/units.h"
#include "lib/debug_buffer/watch_options.h"
#include "lib/record/filter.h"
#include "lib/record/probes.h"

namespace shaderlog {

constexpr std::string_view kLayerName = "VK_LAYER_SHADERLOG_agent";

// The value of --hide-extension that stands for all that the layer can't follow.
constexpr std::string_view kUnsupportedExtensions = "unsupported";

// What to do when records come faster than a working daemon takes them.
enum class OnFull : uint8_t { kWait, kDrop };

inline constexpr EnumNames<OnFull, 2> kOnFullNames{{"wait", "drop"}};

struct AgentOptions {
  // This holds four million records of three arguments, even if each has a packet to itself.
  static constexpr uint64_t kDefaultBufferBytes = 256 * kMiB;

  // Reads the options. If a variable is invalid, its option keeps the default and `problems` gains a line.
  static AgentOptions FromEnvironment(std::vector<std::string>& problems);
  // Returns every variable that FromEnvironment reads. One that has no value must be unset.
  std::vector<std::pair<std::string, std::optional<std::string>>> ToEnvironment() const;

  std::string socket;
  // `shaderlog run` sets this, and then shows the run's notices so that the agent doesn't.
  std::string launch;
  uint64_t buffer_bytes = kDefaultBufferBytes;
  OnFull on_full = OnFull::kWait;
  bool callback = false;           // Also hand messages to the program's debug-utils messengers.
  std::vector<FilterTerm> filter;  // A variable such as SHADERLOG_THREAD=7 holds one term on each line.
  bool starts_off = false;         // Capture nothing until `shaderlog set` says what.
  WatchOptions watch;
  std::string address;  // The server to which the daemon is to relay the run, if any.
  Probes probes;
  uint64_t max_findings = kDefaultMaxFindings;
  uint32_t max_rounds = kDefaultMaxRounds;
  std::string suppressions;                    // As SuppressionsText gives them.
  bool outputs = false;                        // Summarise the buffers that each dispatch wrote.
  std::vector<std::string> hidden_extensions;  // The program isn't offered these.
  bool no_modules = false;                     // Keep the shaders' SPIR-V out of the store.
};

// Returns an option's environment variable: "buffer-size" becomes "SHADERLOG_BUFFER_SIZE".
std::string VariableFor(std::string_view option);

// Throws a UsageError unless `text` is a size that log memory can have.
uint64_t ParseBufferSize(std::string_view text);

// Reads the value of --max-findings or --max-rounds. Throws a UsageError.
uint32_t ParseLimit(std::string_view text);

// Takes names of device extensions, or kUnsupportedExtensions, with commas between them. Throws a UsageError.
std::vector<std::string> ParseExtensions(std::string_view text);

}  // namespace shaderlog
