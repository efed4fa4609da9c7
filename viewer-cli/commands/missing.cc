#include <unistd.h>

#include <map>

#include "lib/client/analysis_stream.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/listing_command.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/analysis_results.h"
#include "viewer-cli/render/listing.h"

namespace shaderlog::cli {
namespace {

bool IsWholeDispatch(const Gap& gap) { return gap.count == 0; }

RawJson AsJson(RunId run, const Gap& gap, bool is_unsure) {
  JsonObject object;
  object.Add("run", run).Add("dispatch", gap.first.dispatch).Add("stage", kStageNames[gap.first.stage]);
  if (IsWholeDispatch(gap)) {
    object.Add("all", true);
  } else {
    object.Add("first", gap.first.key).Add("last", gap.first.key + gap.count - 1).Add("count", gap.count);
  }
  object.AddUnlessEmpty("unsure", is_unsure);
  return object.Finish();
}

std::vector<std::string> AsCells(RunId run, const Gap& gap) {
  const std::string dispatch = std::to_string(gap.first.dispatch.value_or(0));
  const std::string stage(kStageNames[gap.first.stage]);
  if (IsWholeDispatch(gap)) return {IdText(run), dispatch, stage, "all", "", "", ""};
  const InvocationIds first = gap.first.ids();
  const InvocationIds last = ExpandKey(gap.first.stage, gap.first.grid, gap.first.key + gap.count - 1);
  const auto from_to = [&](std::optional<Point> InvocationIds::*id) -> std::string {
    if (!(first.*id) || !(last.*id)) return "";
    return TextOf(*(first.*id)) + (first.*id == last.*id ? "" : " to " + TextOf(*(last.*id)));
  };
  return {IdText(run),
          dispatch,
          stage,
          std::to_string(gap.first.key) +
              (gap.count == 1 ? "" : fmt::format("..{}", gap.first.key + gap.count - 1)),
          Grouped(gap.count),
          from_to(&InvocationIds::global),
          from_to(&InvocationIds::workgroup)};
}

// The totals and caveats of one run.
struct Outcome {
  uint64_t missing = 0;
  uint64_t empty_dispatches = 0;
  Coverage coverage;
  std::vector<std::string> caveats;

  void PrintNotices(RunId run) const {
    std::vector<std::string> parts;
    if (const uint64_t known = coverage.dispatches - empty_dispatches;
        known != 0 && coverage.invocations == 0) {
      parts.push_back(fmt::format("no invocation in {} passes the filter", Counted(known, "dispatch")));
    } else if (known != 0) {
      const std::string among =
          fmt::format("{} in {}", Counted(coverage.invocations, "invocation"), Counted(known, "dispatch"));
      parts.push_back(missing == 0 ? fmt::format("all {} reached the site", among)
                                   : fmt::format("{} of {} never reached the site", Grouped(missing), among));
    }
    if (empty_dispatches != 0)
      parts.push_back(Counted(empty_dispatches, "dispatch") + " logged nothing at all");
    if (parts.empty()) parts.emplace_back("no dispatch in the range ran the site's shader");
    PrintNotice(fmt::format("run {}: {}", static_cast<uint64_t>(run), Join(parts, "; ")));
    for (const std::string& caveat : caveats) PrintNotice("unsure: " + caveat);
  }
};

class MissingCommand : public Subcommand {
 public:
  Syntax Declare() override { return {WithFilters({ListingFormatFlag(json_)}, filter_)}; }

  int Execute(const Endpoints& endpoints) override {
    const Filter filter = Filter::Parse(filter_);
    if (filter.sites.empty()) {
      Fail<UsageError>(
          "--site must say which printf, as in '--site blur.comp:14'; 'shaderlog sites' lists them");
    }
    Output out(STDOUT_FILENO);
    Listing listing(out, {RunIdColumn(filter),
                          {"DISPATCH", Column::kNumber},
                          {"STAGE"},
                          {"THREADS"},
                          {"COUNT", Column::kNumber},
                          {"GLOBAL"},
                          {"WORKGROUP"}});
    Client client = ConnectOrLaunch(endpoints);
    client::AnalysisStream results(client, {filter_, MissingQuestion{}});
    std::map<RunId, Outcome> outcomes;
    while (const std::optional<AnalysisResult> result = results.Next()) {
      const RunId run = results.latest().run.id;
      Outcome& outcome = outcomes[run];
      if (const auto* gap = std::get_if<Gap>(&*result)) {
        outcome.missing += gap->count;
        outcome.empty_dispatches += IsWholeDispatch(*gap) ? 1 : 0;
        if (json_) {
          listing.Add(AsJson(run, *gap, !outcome.caveats.empty()));
        } else {
          listing.Add(AsCells(run, *gap));
        }
      } else if (const auto* caveat = std::get_if<Caveat>(&*result)) {
        outcome.caveats.push_back(caveat->text);
      } else {
        outcome.coverage = std::get<Coverage>(*result);
      }
    }
    listing.Flush();
    for (const auto& [run, outcome] : outcomes) outcome.PrintNotices(run);
    return 0;
  }

 private:
  std::vector<FilterTerm> filter_;
  bool json_ = false;
};

}  // namespace

const SubcommandInfo kMissingCommand{
    "missing",
    "List the invocations that never reached a site",
    "shaderlog missing --site blur.comp:14\n"
    "shaderlog missing --site 2 --dispatch last --where 'step == 7'",
    Make<MissingCommand>,
    "Lists the ranges of threads that have no record from a site, for each dispatch that ran the site's "
    "shader. It works for the stages that have a grid: compute, task, mesh and ray tracing. If a record "
    "could be absent for another reason, such as loss or a capture filter, stderr says that the answer is "
    "unsure.",
    Paging::kOn};

}  // namespace shaderlog::cli
