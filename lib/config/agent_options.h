// What `shaderlog run`, or a user, tells the agent. Options travel in SHADERLOG_* environment variables.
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

// What to do when records come faster than a working daemon takes them.
enum class OnFull : uint8_t { kWait, kDrop };

inline constexpr EnumNames<OnFull, 2> kOnFullNames{{"wait", "drop"}};

struct AgentOptions {
  // Four million records of three arguments, even if each has a packet to itself.
  static constexpr uint64_t kDefaultBufferBytes = 256 * kMiB;

  // A variable that can't be read keeps its default, and adds a line to `problems`.
  static AgentOptions FromEnvironment(std::vector<std::string>& problems);
  // Every variable that FromEnvironment reads, with no value for those to unset.
  std::vector<std::pair<std::string, std::optional<std::string>>> ToEnvironment() const;

  std::string socket;
  std::string launch;  // Set by `shaderlog run`, which then shows the run's notices in the agent's place.
  uint64_t buffer_bytes = kDefaultBufferBytes;
  OnFull on_full = OnFull::kWait;
  bool callback = false;           // Also hand messages to the program's debug-utils messengers.
  std::vector<FilterTerm> filter;  // Such as SHADERLOG_THREAD=7. Repeats go on lines of their own.
  WatchOptions watch;
  std::string address;  // Of a server to which the daemon is to relay the run.
  Probes probes;
};

// "buffer-size" becomes "SHADERLOG_BUFFER_SIZE".
std::string VariableFor(std::string_view option);

// Throws a UsageError unless `text` is a size that log memory can have.
uint64_t ParseBufferSize(std::string_view text);

}  // namespace shaderlog
