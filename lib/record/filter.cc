#include "lib/record/filter.h"

#include <algorithm>

#include "lib/base/units.h"

namespace shaderlog {
namespace {

// Parses "N", "A..B", "A..", "..B" or "*".
Interval ParseInterval(std::string_view text) {
  text = Trim(text);
  if (text == "*") return {};
  const size_t dots = text.find("..");
  if (dots == std::string_view::npos) return {ParseNumber(text), ParseNumber(text)};
  Interval interval;
  if (dots != 0) interval.first = ParseNumber(text.substr(0, dots));
  if (dots + 2 != text.size()) interval.last = ParseNumber(text.substr(dots + 2));
  if (interval.first > interval.last) Fail<UsageError>("the range '{}' ends before it starts", text);
  return interval;
}

template <typename T>
void AddEntry(std::vector<T>& entries, T entry) {
  if (entries.size() == Filter::kMaxEntries) {
    Fail<UsageError>("over the limit of {} values; a range such as 0..99 counts as one", Filter::kMaxEntries);
  }
  entries.push_back(std::move(entry));
}

template <auto kField>
void AddNumbers(Filter& filter, std::string_view text) {
  for (const std::string_view part : Split(text, ',')) AddEntry(filter.*kField, ParseInterval(part));
}

template <auto kField, auto kLast>
void AddNumbersOrLast(Filter& filter, std::string_view text) {
  for (const std::string_view part : Split(text, ',')) {
    if (Trim(part) == "last") {
      filter.*kLast = true;
    } else {
      AddEntry(filter.*kField, Trim(part) == "all" ? Interval{} : ParseInterval(part));
    }
  }
}

void AddFrames(Filter& filter, std::string_view text) {
  for (const std::string_view part : Split(text, ',')) {
    if (Trim(part) == "next") Fail<UsageError>("'next' is for 'shaderlog run' and 'shaderlog set'");
    AddNumbersOrLast<&Filter::frames, &Filter::last_frame>(filter, part);
  }
}

void AddFrameSteps(Filter& filter, std::string_view text) {
  for (const std::string_view part : Split(text, ',')) {
    const uint64_t step = ParseNumber(Trim(part));
    if (step == 0) Fail<UsageError>("the number must be 1 or more");
    AddEntry(filter.frame_steps, step);
  }
}

template <auto kField, size_t kAxes>
void AddBox(Filter& filter, std::string_view text) {
  const auto parts = Split(text, ',');
  if (parts.size() > kAxes) Fail<UsageError>("'{}' has more than {} coordinates", text, kAxes);
  Box box;
  std::ranges::transform(parts, box.begin(), ParseInterval);
  AddEntry(filter.*kField, box);
}

void AddWorkgroups(Filter& filter, std::string_view text) {
  if (Trim(text) != "last") return AddBox<&Filter::workgroups, 3>(filter, text);
  filter.last_workgroup = true;
}

template <auto kField>
void AddText(Filter& filter, std::string_view text) {
  if (text.empty()) Fail<UsageError>("the value is empty");
  AddEntry(filter.*kField, std::string(text));
}

void AddStages(Filter& filter, std::string_view text) {
  for (const std::string_view part : Split(text, ',')) AddEntry(filter.stages, kStageNames.Parse(part));
}

void AddSites(Filter& filter, std::string_view text) {
  const bool is_ids = text.find_first_not_of("0123456789,. ") == std::string_view::npos;
  const size_t colon = text.rfind(':');
  if (!is_ids && colon == std::string_view::npos) return AddEntry(filter.sites, {std::string(text)});
  if (colon == 0) Fail<UsageError>("'{}' names no file", text);
  const std::string file(is_ids ? "" : text.substr(0, colon));
  for (const std::string_view part : Split(text.substr(is_ids ? 0 : colon + 1), ',')) {
    AddEntry(filter.sites, {file, ParseInterval(part)});
  }
}

void AddLevel(Filter& filter, std::string_view text) {
  filter.level = std::min(filter.level.value_or(Level::kFatal), kLevelNames.Parse(text));
}

void AddSince(Filter& filter, std::string_view text) {
  const Timestamp time = ParseTime(text, Now());
  filter.since = std::min(filter.since.value_or(time), time);
}

void AddUntil(Filter& filter, std::string_view text) {
  filter.until = std::max(filter.until.value_or(0), ParseTime(text, Now()));
}

constexpr auto kKinds = std::to_array<FilterKind>({
    {"run", "ID|last|all", "One process's use of one device", false,
     AddNumbersOrLast<&Filter::runs, &Filter::last_run>},
    {"dispatch", "N|last", "Dispatch, draw or trace, from 0; last is the last that logged", true,
     AddNumbersOrLast<&Filter::dispatches, &Filter::last_dispatch>},
    {"submit", "N", "Queue submission, from 0", true, AddNumbers<&Filter::submits>},
    {"frame", "N|last|next", "Frame, from 0; last is the last that logged; next is for run and set", true,
     AddFrames},
    {"every", "N", "Every Nth frame, from frame 0", true, AddFrameSteps},
    {"thread", "N", "Global id as one number, or vertex index", true, AddNumbers<&Filter::threads>},
    {"global", "X,Y,Z", "Global invocation id, or ray launch id", true, AddBox<&Filter::globals, 3>},
    {"workgroup", "X,Y,Z|last", "Workgroup id; last is the last of each command", true, AddWorkgroups},
    {"local", "X,Y,Z", "Id within the workgroup", true, AddBox<&Filter::locals, 3>},
    {"pixel", "X,Y", "Fragment position, rounded down", true, AddBox<&Filter::pixels, 2>},
    {"instance", "N", "Instance index", true, AddNumbers<&Filter::instances>},
    {"stage", "STAGE", "compute, vertex, fragment, ...", true, AddStages},
    {"entry", "NAME", "Entry point", true, AddText<&Filter::entries>},
    {"shader", "HASH|NAME", "Start of the hash, or debug name or glob of the module or pipeline", true,
     AddText<&Filter::shaders>},
    {"label", "TEXT", "Debug label around the command", true, AddText<&Filter::labels>},
    {"site", "FILE:LINE|ID", "The printf that wrote the record", true, AddSites},
    {"level", "LEVEL", "This level and above: trace, debug, info, warn, error, fatal", true, AddLevel},
    {"grep", "REGEX", "Message text, in RE2 syntax", false, AddText<&Filter::patterns>},
    {"where", "EXPR", "A condition on arguments and ids, such as 'isnan(weight) && local.x < 4'", false,
     AddText<&Filter::conditions>},
    {"since", "TIME", "Submitted at or after: 5m, today, yesterday, 10:00 or RFC 3339", false, AddSince},
    {"until", "TIME", "Submitted at or before", false, AddUntil},
});

const FilterKind& KindOf(const FilterTerm& term) {
  const auto* kind = std::ranges::find(kKinds, term.name, &FilterKind::name);
  if (kind == kKinds.end()) Fail<UsageError>("--{} isn't a filter", term.name);
  return *kind;
}

}  // namespace

Filter Filter::Parse(std::span<const FilterTerm> terms) {
  Filter filter;
  for (const FilterTerm& term : terms) {
    const FilterKind& kind = KindOf(term);
    try {
      if (term.value.size() > kMaxTermBytes) Fail<UsageError>("over the limit of {} bytes", kMaxTermBytes);
      kind.add(filter, term.value);
    } catch (const UsageError& error) {
      Fail<UsageError>("--{}: {}", term.name, error.what());
    }
  }
  return filter;
}

bool Filter::TestsInvocations() const {
  return !(threads.empty() && instances.empty() && globals.empty() && !TestsWorkgroups() && locals.empty() &&
           pixels.empty());
}

bool Filter::TestsSites() const {
  return !(stages.empty() && entries.empty() && shaders.empty() && sites.empty() && !level);
}

std::span<const FilterKind> FilterKinds() { return kKinds; }

void CheckCaptureFilter(std::span<const FilterTerm> terms) {
  for (const FilterTerm& term : terms) {
    if (!KindOf(term).can_steer_capture) {
      Fail<UsageError>("--{} can't choose what is captured; give it to 'shaderlog query' afterwards",
                       term.name);
    }
  }
  if (const Filter filter = Filter::Parse(terms); filter.last_dispatch || filter.last_frame) {
    Fail<UsageError>("--{} last can't be known while capturing; give it to 'shaderlog query' afterwards",
                     filter.last_dispatch ? "dispatch" : "frame");
  }
}

std::vector<FilterTerm> WithNextFrame(std::vector<FilterTerm> terms, uint64_t frame) {
  const std::string number = std::to_string(frame);
  for (FilterTerm& term : terms) {
    if (term.name != "frame") continue;
    std::vector<std::string_view> parts;
    for (const std::string_view part : Split(term.value, ','))
      parts.push_back(Trim(part) == "next" ? number : part);
    term.value = Join(parts, ",");
  }
  return terms;
}

std::string DescribeFilter(std::span<const FilterTerm> terms) {
  std::vector<std::string> flags;
  for (const FilterTerm& term : terms) flags.push_back(fmt::format("--{} {}", term.name, term.value));
  return Join(flags, " ");
}

}  // namespace shaderlog
