// Filters, which select records. docs/cli.md has the syntax.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/time.h"
#include "lib/record/level.h"
#include "lib/record/stage.h"

namespace shaderlog {

// A range of numbers that includes both its ends.
struct Interval {
  uint64_t first = 0;
  uint64_t last = std::numeric_limits<uint64_t>::max();

  bool operator==(const Interval&) const = default;

  bool Contains(uint64_t number) const { return number >= first && number <= last; }
};

using Box = std::array<Interval, 3>;

// Selects sites by id, or by file and line.
struct SitePattern {
  std::string file;  // Either path may be the other's end. If empty, `numbers` are ids, not lines.
  Interval numbers;
};

// One filter as typed, such as {"thread", "1,5"}. Filters travel in this form, so a single parser reads them.
struct FilterTerm {
  std::string name;
  std::string value;

  bool operator==(const FilterTerm&) const = default;
};

// A parsed filter. A record must pass every field that isn't empty. It passes a field if it matches any of
// the field's entries.
struct Filter {
  static constexpr size_t kMaxEntries = 4096;
  static constexpr size_t kMaxTermBytes = 32 << 10;

  // Throws a UsageError that names the term at fault. Ages such as "5m" count back from now.
  static Filter Parse(std::span<const FilterTerm> terms);

  bool NamesRuns() const { return !runs.empty() || last_run; }
  // Whether it looks at invocations, at sites, and at values.
  bool TestsInvocations() const;
  bool TestsWorkgroups() const { return !workgroups.empty() || last_workgroup; }
  bool TestsSites() const;
  bool TestsValues() const { return !patterns.empty() || !conditions.empty(); }

  std::vector<Interval> runs, dispatches, submits, frames, threads, instances;
  bool last_run = false;              // Set by "--run last". The code that knows that run adds it to `runs`.
  bool last_dispatch = false;         // The same for "--dispatch last" and `dispatches`.
  bool last_frame = false;            // The same for "--frame last" and `frames`.
  bool last_workgroup = false;        // From "--workgroup last": each command's last workgroup passes.
  std::vector<uint64_t> frame_steps;  // From --every. A frame passes if it is a multiple of one. None is 0.
  std::vector<Box> globals, workgroups, locals, pixels;
  std::vector<Stage> stages;
  std::vector<std::string> entries, shaders, labels;
  std::vector<SitePattern> sites;
  std::optional<Level> level;
  std::optional<Timestamp> since, until;
  // Only the daemon tests these two.
  std::vector<std::string> patterns;    // Regular expressions for the message.
  std::vector<std::string> conditions;  // See lib/expression/expression.h.
};

// One kind of FilterTerm.
struct FilterKind {
  std::string_view name;
  std::string_view syntax;
  std::string_view help;
  // Whether an agent can apply it, which has no text, time or later records to go by.
  bool can_steer_capture;
  void (*add)(Filter&, std::string_view value);
};

std::span<const FilterKind> FilterKinds();

// Throws a UsageError unless an agent can apply every term.
void CheckCaptureFilter(std::span<const FilterTerm> terms);

// Returns the terms with that number in place of "--frame next", which Filter::Parse refuses.
std::vector<FilterTerm> WithNextFrame(std::vector<FilterTerm> terms, uint64_t frame);

// Returns the terms as flags: "--thread 7 --level warn".
std::string DescribeFilter(std::span<const FilterTerm> terms);

}  // namespace shaderlog
