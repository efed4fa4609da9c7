#include "lib/client/findings.h"

#include <unistd.h>

#include <numeric>
#include <set>

#include "lib/filter/suppressions.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/listing_command.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/check_coverage.h"
#include "viewer-cli/render/findings_report.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

class FindingsCommand : public ListingCommand {
 public:
  Syntax Declare() override {
    std::vector<Flag> flags = FormFlags();
    flags.push_back(
        Switch("--suppressions", "Print a file for 'run --suppress' that matches them", as_suppressions_));
    return {WithFilters(std::move(flags), terms_)};
  }

 private:
  std::vector<Column> Columns() const override {
    return {RunIdColumn(filter_),
            {"SITE", Column::kNumber, Column::kOptional},
            {"LEVEL"},
            {"CHECK"},
            {"PLACE"},
            {"PIPELINE"},
            {"COUNT", Column::kNumber},
            {"DISPATCHES", Column::kText, Column::kOptional},
            {"THREADS", Column::kText, Column::kOptional},
            {"FIRST MESSAGE"}};
  }

  std::string_view FieldNames() const override {
    return "run site check level stage entry shader pipeline pipelines file line count kept first_dispatch "
           "last_dispatch first_thread last_thread pixel vertex message";
  }

  void List(Client& client, Listing& listing) override {
    if (as_suppressions_ && json_)
      Fail<UsageError>("--suppressions has one form, so -o json and --fields don't apply");
    for (const client::RunContents& contents : client::AllRunContents(client, terms_)) {
      const std::vector<client::SiteFindings> sites = client::GatherFindings(client, contents, terms_);
      for (const client::SiteFindings& findings : sites) {
        if (as_suppressions_) {
          PrintSuppressions(contents.definitions, findings);
        } else if (json_) {
          listing.Add(AsJson(contents, findings));
        } else {
          listing.Add(AsCells(contents, findings));
        }
      }
      listing.Flush();
      PrintCaveats(contents, !sites.empty());
    }
  }

  static RawJson AsJson(const client::RunContents& contents, const client::SiteFindings& findings) {
    const Site& site = contents.definitions.site(findings.site);
    const Shader& shader = contents.definitions.shader(site.shader);
    std::vector<std::string> pipelines(findings.pipelines.begin(), findings.pipelines.end());
    std::erase(pipelines, "");
    JsonObject object;
    object.Add("run", contents.run.id)
        .Add("site", site.id)
        .Add("check", kCheckNames[site.check().value_or(Check())])
        .Add("level", kLevelNames[site.level])
        .Add("stage", kStageNames[shader.stage])
        .AddUnlessEmpty("entry", shader.entry)
        .AddUnlessEmpty("shader", shader.has_module() ? shader.HashText() : "");
    if (!pipelines.empty()) object.Add("pipeline", pipelines.front()).Add("pipelines", pipelines);
    object.AddUnlessEmpty("file", site.source.file)
        .AddUnlessEmpty("line", site.source.line)
        .Add("count", findings.all.count)
        .Add("kept", findings.kept);
    if (const auto& range = findings.all.dispatches)
      object.Add("first_dispatch", range->first).Add("last_dispatch", range->last);
    if (const auto& range = findings.all.threads)
      object.Add("first_thread", range->first).Add("last_thread", range->last);
    AddIds(object, {.pixel = findings.ids.pixel, .vertex = findings.ids.vertex});
    object.Add("message", MessageOf(findings, site));
    return object.Finish();
  }

  static std::vector<std::string> AsCells(const client::RunContents& contents,
                                          const client::SiteFindings& findings) {
    const Site& site = contents.definitions.site(findings.site);
    return {IdText(contents.run.id),
            IdText(site.id),
            std::string(kLevelNames[site.level]),
            std::string(kCheckNames[site.check().value_or(Check())]),
            site.source == SourceLine() ? "" : PlaceOf(site),
            PipelinesText(findings, contents.definitions.shader(site.shader)),
            Grouped(findings.all.count),
            RangeText(findings.all.dispatches),
            InvocationsText(findings),
            MessageOf(findings, site)};
  }

  void PrintSuppressions(const Definitions& definitions, const client::SiteFindings& findings) {
    const Site& site = definitions.site(findings.site);
    Output out(STDOUT_FILENO);
    for (const std::string& pipeline :
         findings.pipelines.empty() ? std::set<std::string>{""} : findings.pipelines) {
      const std::string entry = Suppression::For(site, definitions.shader(site.shader), pipeline).Text();
      if (printed_.insert(entry).second)
        out.text() += fmt::format("# {}: {}\n{}\n", kLevelNames[site.level],
                                  Printable(MessageOf(findings, site)), entry);
    }
    out.Flush();
  }

  void PrintCaveats(const client::RunContents& contents, bool has_findings) const {
    Run run = contents.run;
    const auto say = [&](std::string_view text) {
      PrintNotice(fmt::format("run {}: {}", IdText(run.id), text));
    };
    const std::vector<uint64_t>& counts = run.counters.suppressed;
    if (const uint64_t suppressed = std::accumulate(counts.begin(), counts.end(), uint64_t{0}))
      say(fmt::format("--suppress dropped {}", Counted(suppressed, "finding")));
    if (client::CountsRepeats(terms_)) run.counters.repeats.clear();  // The rows have them.
    RunNotices().PrintCaveats(run, Interest::InRecords(terms_));
    if (has_findings) return;

    const std::set<std::string> checks = ChecksOf(run);
    if (std::ranges::any_of(terms_, [](const FilterTerm& term) { return term.name != "run"; }) &&
        !checks.empty()) {
      say("no finding matches the filters");
    } else if (checks.empty()) {
      say(run.identity.checks ? "nothing was checked; 'shaderlog run --check all' looks for bugs"
                              : "it has no findings, and doesn't say whether it was checked");
    } else {
      CheckCoverage coverage;
      coverage.Add(contents);
      say(coverage.DescribeClean(Join(checks, ",")));
      for (const std::string& line : coverage.Describe()) say(line);
    }
  }

  bool as_suppressions_ = false;
  std::set<std::string> printed_;
};

}  // namespace

const SubcommandInfo kFindingsCommand{
    "findings",
    "List what a run's checks found, with a row for each site",
    "shaderlog findings\n"
    "shaderlog findings --level warn --suppressions > known.supp",
    Make<FindingsCommand>,
    "Lists each place where 'run --check' found something in the latest run, the most severe first. A row "
    "has the pipeline's name, the number of findings, their range of dispatches and threads, and the first "
    "one's message. If there are none, stderr says what was checked.",
    Paging::kOn};

}  // namespace shaderlog::cli
