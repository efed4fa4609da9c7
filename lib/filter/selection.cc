#include "lib/filter/selection.h"

#include <algorithm>
#include <numeric>

#include "lib/filter/names.h"

namespace shaderlog {
namespace {

template <typename Entries, typename Test>
bool PassesAny(const Entries& wanted, Test test) {
  return wanted.empty() || std::ranges::any_of(wanted, test);
}

bool Passes(std::span<const Box> wanted, const std::optional<Point>& point) {
  return PassesAny(wanted, [&](const Box& box) {
    return point && box[0].Contains((*point)[0]) && box[1].Contains((*point)[1]) &&
           box[2].Contains((*point)[2]);
  });
}

bool PassesWorkgroups(const Filter& filter, const Grid& grid, const std::optional<Point>& workgroup) {
  if (!filter.last_workgroup) return Passes(filter.workgroups, workgroup);
  const Point last{grid.groups[0] - 1, grid.groups[1] - 1, grid.groups[2] - 1};
  return workgroup == last || (!filter.workgroups.empty() && Passes(filter.workgroups, workgroup));
}

// Returns an interval that holds every invocation key of the section that can pass. Keys outside it need no
// further test.
Interval CandidateKeys(const Filter& filter, const Section& section) {
  Interval keys;
  if (!IsKeyedByThread(section.stage)) return keys;
  const auto narrow = [&](const auto& wanted, auto to_threads) {
    if (wanted.empty()) return;
    Interval hull{kNoInvocation, 0};
    for (const auto& entry : wanted) {
      const Interval threads = to_threads(entry);
      hull = {std::min(hull.first, threads.first), std::max(hull.last, threads.last)};
    }
    keys = {std::max(keys.first, hull.first), std::min(keys.last, hull.last)};
  };
  const Grid& grid = section.grid;
  const auto threads_in = [&](const Box& workgroups) {
    Point first;
    Point last;
    for (size_t axis = 0; axis < 3; ++axis) {
      if (workgroups[axis].first >= grid.groups[axis]) return Interval{kNoInvocation, 0};
      first[axis] = workgroups[axis].first * grid.group_size[axis];
      last[axis] =
          (std::min<uint64_t>(workgroups[axis].last, grid.groups[axis] - 1) + 1) * grid.group_size[axis] - 1;
    }
    return Interval{grid.ThreadAt(first), grid.ThreadAt(last)};
  };
  narrow(filter.threads, std::identity());
  if (!filter.last_workgroup) narrow(filter.workgroups, threads_in);
  return keys;
}

// Returns whether every key in CandidateKeys passes. That is so for one range of threads, and for one range
// of workgroups in a one-dimensional grid.
bool CandidatesAllPass(const Filter& filter, const Section& section, Interval candidates) {
  const Grid& grid = section.grid;
  const bool is_line = HasWorkgroups(section.stage) && grid.IsKnown() && grid.height() == 1 &&
                       grid.groups[2] == 1 && grid.group_size[2] == 1;
  return IsKeyedByThread(section.stage) && !candidates.Contains(kNoInvocation) && !filter.last_workgroup &&
         filter.threads.size() <= 1 && filter.workgroups.size() <= (is_line ? 1 : 0) &&
         filter.globals.empty() && filter.locals.empty() && filter.pixels.empty() && filter.instances.empty();
}

}  // namespace

bool Passes(std::span<const Interval> wanted, std::optional<uint64_t> number) {
  return PassesAny(wanted, [&](const Interval& interval) { return number && interval.Contains(*number); });
}

bool MatchesOrigin(const Filter& filter, const Origin& origin) {
  const auto has_label = [&](const std::string& label) {
    return std::ranges::count(origin.context->labels, label);
  };
  const auto divides_frame = [&](uint64_t step) { return origin.frame && *origin.frame % step == 0; };
  return Passes(filter.dispatches, origin.dispatch) && Passes(filter.submits, origin.submit) &&
         Passes(filter.frames, origin.frame) && PassesAny(filter.frame_steps, divides_frame) &&
         origin.time >= filter.since.value_or(0) && origin.time <= filter.until.value_or(origin.time) &&
         PassesAny(filter.labels, has_label);
}

bool NamesShader(const std::string& text, const Shader& shader) {
  return MatchesName(text, shader.name) || shader.HashText().starts_with(Lowercase(text));
}

bool NamesSite(const SitePattern& pattern, const Site& site) {
  if (pattern.file.empty()) return pattern.numbers.Contains(static_cast<uint32_t>(site.id));
  return pattern.numbers.Contains(site.source.line) && PathsMatch(site.source.file, pattern.file);
}

bool MatchesShader(const Filter& filter, const Shader& shader, std::string_view pipeline) {
  const auto names_it = [&](const std::string& text) {
    return NamesShader(text, shader) || MatchesName(text, pipeline);
  };
  return PassesAny(filter.stages, [&](Stage stage) { return stage == shader.stage; }) &&
         PassesAny(filter.entries, [&](const std::string& entry) { return entry == shader.entry; }) &&
         PassesAny(filter.shaders, names_it);
}

bool MatchesSite(const Filter& filter, const Site& site) {
  const auto names_it = [&](const SitePattern& pattern) { return NamesSite(pattern, site); };
  return site.level >= filter.level.value_or(Level::kTrace) && PassesAny(filter.sites, names_it);
}

bool MatchesInvocation(const Filter& filter, const Grid& grid, const InvocationIds& ids) {
  return Passes(filter.threads, ids.thread) && PassesWorkgroups(filter, grid, ids.workgroup) &&
         Passes(filter.globals, ids.global) && Passes(filter.locals, ids.local) &&
         Passes(filter.pixels, ids.pixel) && Passes(filter.instances, ids.instance);
}

std::vector<Row> SelectRows(const Filter& filter, const Definitions& definitions, const Batch& batch) {
  const bool tests_sites = filter.TestsSites();
  const bool tests_invocations = filter.TestsInvocations();
  std::vector<uint8_t> table_passes(batch.tables.size(), 1);
  const std::string* tested_pipeline = nullptr;

  std::vector<Row> rows;
  for (const Section& section : batch.sections) {
    if (!MatchesOrigin(filter, section.origin)) continue;
    if (!tests_sites && !tests_invocations) {
      rows.resize(rows.size() + section.end - section.begin);
      std::iota(rows.end() - (section.end - section.begin), rows.end(), section.begin);
      continue;
    }

    const std::string& pipeline = section.origin.context->pipeline;
    if (tests_sites && (tested_pipeline == nullptr || *tested_pipeline != pipeline)) {
      tested_pipeline = &pipeline;
      std::ranges::transform(batch.tables, table_passes.begin(), [&](const ValueTable& table) {
        const Site& site = definitions.site(table.site);
        return MatchesSite(filter, site) && MatchesShader(filter, definitions.shader(site.shader), pipeline);
      });
    }
    const Interval candidates = CandidateKeys(filter, section);
    if (candidates.first > candidates.last) continue;
    const bool needs_ids = tests_invocations && !CandidatesAllPass(filter, section, candidates);
    const uint64_t* keys = batch.invocations.data();
    for (Row row = section.begin; row < section.end; ++row) {
      const uint64_t key = keys[row];
      const bool is_candidate = key - candidates.first <= candidates.last - candidates.first;
      if (!is_candidate || table_passes[batch.table_of_row[row]] == 0) continue;
      if (!needs_ids ||
          MatchesInvocation(filter, section.grid, ExpandKey(section.stage, section.grid, key))) {
        rows.push_back(row);
      }
    }
  }
  return rows;
}

}  // namespace shaderlog
