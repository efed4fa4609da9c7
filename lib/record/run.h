// A run: one process's use of one device.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/enum_names.h"
#include "lib/base/time.h"
#include "lib/record/definitions.h"
#include "lib/record/filter.h"

namespace shaderlog {

// Counts from 1 within a store.
enum class RunId : uint64_t {};

// Whether a run's SPIR-V modules are stored with it. The numbers are stored.
enum class ModulePolicy : uint8_t {
  kUnsupported,  // It comes from, or through, a version that has no modules.
  kKeep,
  kWithhold,  // --no-modules
};

inline constexpr EnumNames<ModulePolicy, 3> kModulePolicyNames{{"unsupported", "keep", "withhold"}};

// What an agent says about itself when it connects.
struct RunIdentity {
  std::string uuid;    // The agent chooses it, and uses it to resume the run after a reconnection.
  std::string launch;  // Shared by all the runs under one `shaderlog run`.
  uint32_t pid = 0;
  std::string program;
  std::string device;
  std::string driver;
  Timestamp started = 0;
  std::vector<FilterTerm> filter;  // What it captures.
  std::string host;                // The name of the machine that it ran on. Empty if that isn't known.
  std::string relay_to;            // HOST:PORT of a server to which that machine's daemon sends it on.
  ModulePolicy modules = ModulePolicy::kUnsupported;
  // The checks that it starts with, as Checks::Text gives them, if that is known.
  std::optional<std::string> checks;
  uint64_t max_findings = kDefaultMaxFindings;
  std::string suppressions;  // As SuppressionsText gives them.

  bool operator==(const RunIdentity&) const = default;
};

// The numbers are stored.
enum class RunState : uint8_t { kRunning, kExited, kCrashed, kDeviceLost };

inline constexpr EnumNames<RunState, 4> kRunStateNames{{"running", "exited", "crashed", "device-lost"}};

// A number of findings, and the smallest ranges that hold their dispatches and threads, where those are
// known.
struct FindingCount {
  uint64_t count = 0;
  std::optional<Interval> dispatches, threads;

  bool operator==(const FindingCount&) const = default;

  void Add(const FindingCount& others);
};

// The agent's running totals for a run. Each report of them replaces the previous one.
struct RunCounters {
  static constexpr size_t kMaxUnfinished = 4096;

  uint64_t dispatches = 0;
  uint64_t submits = 0;
  uint64_t frames = 0;
  std::vector<uint64_t> unfinished_submits;  // Those below `submits` not yet seen to finish.
  uint64_t lost_gpu = 0;                     // Records that found log memory full.
  uint64_t lost_agent = 0;                   // Records that the daemon didn't take in time.
  bool uncounted_loss = false;               // More are missing, and nobody can say how many.
  uint64_t buffer_bytes = 0;                 // The capacity of log memory.
  uint64_t needed_bytes = 0;                 // If records were lost, the capacity that would have held them.
  uint64_t lost_entries = 0;                 // Records that found a buffer of the program's own full.
  uint64_t lost_text_bytes = 0;              // The same for text, whose records nobody can count.
  Interval overflowed_submits;               // All of `lost_gpu` is within these.
  // The findings past the caps, which are counted in place of being kept. They aren't loss.
  std::map<SiteId, FindingCount> repeats;
  // What the submits before this one wrote to log memory has all been sent, or counted as lost.
  uint64_t drained_submits = 0;
  // How many findings each of the run's suppressions has dropped. Zeros at the end may be left out.
  std::vector<uint64_t> suppressed;

  bool operator==(const RunCounters&) const = default;

  bool IsFinished(uint64_t submit) const {
    return submit < submits && std::ranges::count(unfinished_submits, submit) == 0;
  }
};

// Something that the user should know about a run, and that isn't a record.
struct Notice {
  std::string kind;  // For scripts, such as "loss", "capture" or "check". docs/cli.md lists them.
  std::string text;

  bool operator==(const Notice&) const = default;
};

// The part of a `shaderlog set` that adds or clears probes, or the agent's answer to that.
struct ProbeChange {
  Probes probes;  // In a request, those to add. In an answer, all that are set.

  // Only in a request.
  bool clears = false;               // The probes that are set go first.
  bool keeps_filter = false;         // The FilterChange's mode and filter mean nothing.
  bool recreates_swapchain = false;  // The agent may call a swapchain out of date, to have commands recorded.

  // Only in an answer.
  std::optional<uint64_t> frame;     // The first in which it holds, if the agent has seen one.
  std::string problem;               // Why it holds nowhere for now. The probes stay set.
  std::vector<std::string> remarks;  // What it leaves out, and what became of each logpoint.

  bool operator==(const ProbeChange&) const = default;
};

// A new capture filter from `shaderlog set`. The agent's answer adds the submit from which it applies.
struct FilterChange {
  static constexpr size_t kMaxBytes = 256 << 10;  // The limit on the total size of its texts.

  // The numbers are stored.
  enum class Mode : uint8_t {
    kFilter,  // With no terms, everything.
    kOff,
    kForgotten,  // It replaces several old changes that the run had no room to keep.
  };

  uint64_t request = 0;  // A random number, by which the daemon matches the answer to the request.
  uint64_t submit = 0;   // The first submit that it applies to.
  Timestamp time = 0;
  Mode mode = Mode::kFilter;
  std::vector<FilterTerm> filter;
  std::optional<ProbeChange> probes;

  bool operator==(const FilterChange&) const = default;

  size_t bytes() const;
};

// Everything that the daemon knows about a run, except its definitions, commands and records.
struct Run {
  static constexpr size_t kMaxNotices = 200;
  static constexpr size_t kMaxFilterChanges = 256;

  RunId id{};
  RunIdentity identity;
  RunState state = RunState::kRunning;
  RunCounters counters;
  bool has_final_counters = false;
  uint64_t records = 0;      // How many records the daemon accepted.
  uint64_t evicted = 0;      // How many of those it has since evicted.
  uint64_t lost_daemon = 0;  // Records that it couldn't store.
  std::vector<Notice> notices;
  std::vector<FilterChange> filter_changes;  // Those after identity.filter, oldest first.
  uint32_t signal = 0;  // The one that ended a kCrashed run's process, if `shaderlog run` saw it.

  bool operator==(const Run&) const = default;

  uint64_t lost_on_gpu() const { return counters.lost_gpu + counters.lost_entries; }
  uint64_t lost() const { return lost_on_gpu() + counters.lost_agent + lost_daemon; }
  // Whether the run is over, and emitted = records + lost() is known to hold.
  bool complete() const {
    return has_final_counters && !counters.uncounted_loss && counters.lost_text_bytes == 0;
  }
};

// Appends a change. Past Run::kMaxFilterChanges changes, or 1 MiB of terms, the oldest changes merge into one
// that is kForgotten.
void AddFilterChange(Run& run, const FilterChange& change);

// Submits that were all captured in the same way.
struct CapturePeriod {
  Interval submits;
  FilterChange::Mode mode{};
  std::vector<FilterTerm> filter;

  bool captures_everything() const { return mode == FilterChange::Mode::kFilter && filter.empty(); }
};

// Returns periods that cover all submits, in order.
std::vector<CapturePeriod> CapturePeriods(const Run& run);

// Returns "only --thread 7", "everything" or "nothing".
std::string DescribeCapture(FilterChange::Mode mode, std::span<const FilterTerm> filter);
// Returns text such as "only --thread 7 in submits 0..9; everything from submit 10". The result is empty if
// the run always captured everything.
std::string DescribeCapture(const Run& run);

// Returns a notice for each cause of missing records, with its remedy.
std::vector<Notice> LossNotices(const Run& run);
// Returns those, after the run's own notices that say records are missing.
std::vector<Notice> NoticesOfMissingRecords(const Run& run);

}  // namespace shaderlog
