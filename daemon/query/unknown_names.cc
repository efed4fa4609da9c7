#include "daemon/query/unknown_names.h"

#include <algorithm>
#include <set>

#include "daemon/query/run_scan.h"
#include "lib/base/spelling.h"
#include "lib/filter/names.h"
#include "lib/filter/selection.h"

namespace shaderlog::daemon {
namespace {

constexpr size_t kMaxCandidates = 10'000;
constexpr size_t kMaxListed = 8;

// Some of the names of one kind that the runs have.
class Candidates {
 public:
  void Add(std::string_view name) {
    if (!name.empty() && names_.size() < kMaxCandidates) names_.emplace(name);
  }

  std::string HintFor(std::string_view typed, std::string_view if_none) const {
    if (names_.empty()) return std::string(if_none);
    const std::vector<std::string> all(names_.begin(), names_.end());
    return SpellingHint(typed, all,
                        fmt::format("there {} {}", all.size() == 1 ? "is" : "are", QuotedNames(all, ", ")));
  }

 private:
  std::set<std::string> names_;
};

// Crosses a filter's names off as it sees what they name.
class NameSearch {
 public:
  explicit NameSearch(const Filter& filter)
      : shaders_(filter.shaders), entries_(filter.entries), labels_(filter.labels) {
    for (const SitePattern& pattern : filter.sites) sites_.push_back({pattern});
  }

  bool needs_commands() const { return !shaders_.empty() || !labels_.empty(); }
  bool is_done() const { return !needs_commands() && entries_.empty() && sites_.empty(); }

  void See(const Definitions& definitions) {
    for (const auto& shader : definitions.shaders()) {
      std::erase_if(shaders_, [&](const std::string& text) { return NamesShader(text, *shader); });
      std::erase(entries_, shader->entry);
      shader_names_.Add(WithoutDawnPrefix(shader->name));
      entry_names_.Add(shader->entry);
    }
    for (const auto& site : definitions.sites()) {
      if (sites_.empty()) return;
      std::erase_if(sites_, [&](const WantedSite& wanted) { return NamesSite(wanted.pattern, *site); });
      for (WantedSite& wanted : sites_) wanted.Consider(site->source);
      file_names_.Add(FileName(site->source.file));
    }
  }

  void See(const Context& context) {
    std::erase_if(shaders_, [&](const std::string& text) { return MatchesName(text, context.pipeline); });
    shader_names_.Add(WithoutDawnPrefix(context.pipeline));
    for (const std::string& label : context.labels) {
      std::erase(labels_, label);
      label_names_.Add(label);
    }
  }

  void GiveUpOnCommands() {
    shaders_.clear();
    labels_.clear();
  }

  std::vector<std::string> Problems() const {
    std::vector<std::string> problems;
    for (const WantedSite& wanted : sites_) problems.push_back("--site: " + ProblemOf(wanted));
    for (const std::string& text : shaders_) {
      problems.push_back(fmt::format(
          "--shader: no shader or pipeline is '{}'; {}", text,
          shader_names_.HintFor(text, "none has a name, but 'shaderlog shaders' lists their hashes")));
    }
    for (const std::string& text : entries_)
      problems.push_back(fmt::format("--entry: no entry point is '{}'; {}", text,
                                     entry_names_.HintFor(text, "there is no shader")));
    for (const std::string& text : labels_)
      problems.push_back(fmt::format("--label: no command has the label '{}'; {}", text,
                                     label_names_.HintFor(text, "none has a label")));
    return problems;
  }

 private:
  struct WantedSite {
    void Consider(const SourceLine& place) {
      const auto distance = [&](const SourceLine& other) {
        return std::max<uint64_t>(other.line, pattern.numbers.first) -
               std::min<uint64_t>(other.line, pattern.numbers.last);
      };
      if (PathsMatch(place.file, pattern.file) && (!nearest || distance(place) < distance(*nearest)))
        nearest = place;
    }

    SitePattern pattern;
    std::optional<SourceLine> nearest;  // In the pattern's file.
  };

  std::string ProblemOf(const WantedSite& wanted) const {
    const auto& [file, numbers] = wanted.pattern;
    const std::string where = numbers.first == numbers.last
                                  ? std::to_string(numbers.first)
                                  : fmt::format("{}..{}", numbers.first, numbers.last);
    if (file.empty()) return fmt::format("no site has the id {}; 'shaderlog sites' lists them", where);
    if (wanted.nearest)
      return fmt::format("nothing logs at {}:{}; the nearest is line {}", file, where, wanted.nearest->line);
    return fmt::format(
        "nothing logs in '{}'; {}", file,
        file_names_.HintFor(FileName(file), "no site knows its file, which takes compiling with -g"));
  }

  std::vector<WantedSite> sites_;
  std::vector<std::string> shaders_, entries_, labels_;
  Candidates file_names_, shader_names_, entry_names_, label_names_;
};

void SearchCommands(RunScan& scan, NameSearch& search) {
  uint64_t seen = 0;
  for (const BlockRef& block : scan.FindCommands()) {
    const Context* last = nullptr;
    for (const Command& command : scan.ReadCommands(block)) {
      ++seen;
      if (std::exchange(last, command.origin.context.get()) != command.origin.context.get())
        search.See(*last);
    }
    if (!search.needs_commands()) return;
  }
  // A command that was lost or evicted may have had the name, and its records still do.
  if (seen < scan.run().counters.dispatches || (seen == 0 && scan.run().records != 0))
    search.GiveUpOnCommands();
}

}  // namespace

void ReportUnknownNames(QueryContext& context, const Filter& filter, std::span<const RunPointer> runs) {
  NameSearch search(filter);
  if (search.is_done() || runs.empty()) return;
  const Criteria everything({}, context.store().runs(), DefaultRuns::kAll);
  for (; !runs.empty(); runs = runs.first(runs.size() - 1)) {
    RunScan scan(context, everything, runs.back());
    search.See(scan.definitions());
    if (search.needs_commands()) SearchCommands(scan, search);
    if (search.is_done()) return;
  }
  std::vector<std::string> problems = search.Problems();
  problems.resize(std::min(problems.size(), kMaxListed));
  // SendNotice would have the analyses take these for records that went unread.
  for (std::string& problem : problems) context.Send(Notice{"filter", std::move(problem)});
}

void CheckFilter(QueryContext& context, const Scope& scope) {
  scope.criteria.CheckConditions(context.store(), scope.runs);
  ReportUnknownNames(context, scope.criteria.filter(), scope.runs);
}

}  // namespace shaderlog::daemon
