#include <unistd.h>

#include "lib/client/analysis_stream.h"
#include "lib/expression/binding.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/listing_command.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/analysis_results.h"
#include "viewer-cli/render/listing.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

// One site's part of a group.
struct Share {
  Site site;
  SiteSummary summary;
  std::vector<NamedComponent> fields;  // The fragment fields, under the names that --where knows.

  bool HasFinite(const ValueSummary& value) const { return value.nans + value.infinities < summary.records; }
};

struct Group {
  RunId run{};
  std::optional<Point> key;
  uint64_t records = 0;
  std::vector<Share> shares;
};

// The components' summaries begin at `start`.
std::vector<RawJson> SummariesAsJson(const Share& share, std::span<const NamedComponent> components,
                                     size_t start) {
  std::vector<RawJson> summaries;
  for (size_t i = 0; i < components.size(); ++i) {
    const ArgumentType type = components[i].type;
    const ValueSummary& value = share.summary.values.at(start + i);
    JsonObject object;
    object.Add("name", components[i].name).Add("type", type.Name());
    if (share.HasFinite(value)) {
      object.Add("min", ScalarOf(type, value.min)).Add("max", ScalarOf(type, value.max));
      object.Add("mean", ScalarOf(value.mean));
    }
    object.Add("nan", value.nans).Add("inf", value.infinities);
    if (value.first_nonfinite) {
      JsonObject first;
      AddInvocation(first, *value.first_nonfinite);
      object.Add("first_nonfinite", first.Finish());
    }
    summaries.push_back(object.Finish());
  }
  return summaries;
}

void AddShare(JsonFields& fields, const Share& share) {
  const std::vector<NamedComponent> arguments = ComponentsOf(share.site);
  AddSite(fields, share.site);
  fields.Add("format", share.site.format.text()).Add("records", share.summary.records);
  fields.Add("args", SummariesAsJson(share, arguments, 0));
  if (!share.fields.empty()) fields.Add("fields", SummariesAsJson(share, share.fields, arguments.size()));
}

RawJson AsJson(const Group& group, Grouping by) {
  JsonObject object;
  object.Add("run", group.run);
  if (by == Grouping::kSite) {
    AddShare(object, group.shares.front());
    return object.Finish();
  }
  if (group.key && by == Grouping::kDispatch) object.Add("dispatch", (*group.key)[0]);
  if (group.key && by == Grouping::kFrame) object.Add("frame", (*group.key)[0]);
  if (group.key && by == Grouping::kWorkgroup) object.Add("workgroup", *group.key);
  if (group.key && by == Grouping::kStage)
    object.Add("stage", kStageNames[kStageNames.FromNumber((*group.key)[0])]);
  std::vector<RawJson> sites;
  for (const Share& share : group.shares) {
    JsonObject site;
    AddShare(site, share);
    sites.push_back(site.Finish());
  }
  object.Add("records", group.records).Add("sites", sites);
  return object.Finish();
}

std::string KeyText(const Group& group, Grouping by) {
  if (!group.key) return "?";
  if (by == Grouping::kWorkgroup) return TextOf(*group.key);
  if (by == Grouping::kStage) return std::string(kStageNames[kStageNames.FromNumber((*group.key)[0])]);
  return std::to_string((*group.key)[0]);
}

std::vector<std::string> ValueCells(const Share& share, const NamedComponent& component,
                                    const ValueSummary& value) {
  const auto if_finite = [&](const std::string& text) { return share.HasFinite(value) ? text : ""; };
  const auto if_float = [&](uint64_t count) {
    return component.type.kind == ScalarKind::kFloat ? Grouped(count) : "";
  };
  return {component.name,
          if_finite(TextOf(ScalarOf(component.type, value.min))),
          if_finite(TextOf(ScalarOf(component.type, value.max))),
          if_finite(fmt::format("{:.7g}", value.mean)),
          if_float(value.nans),
          if_float(value.infinities),
          value.first_nonfinite ? Describe(*value.first_nonfinite, true) : ""};
}

// Adds a row for each value of each site. If the group has several sites, a row with its total comes first.
void AddRows(Listing& listing, const Group& group, Grouping by, bool with_fields) {
  const auto add = [&](std::string place, uint64_t records, std::vector<std::string> cells) {
    cells.resize(7);
    cells.insert(cells.begin(), {IdText(group.run), KeyText(group, by), std::move(place), Grouped(records)});
    listing.Add(std::move(cells));
  };
  if (group.shares.size() > 1) add("(all)", group.records, {});
  for (const Share& share : group.shares) {
    std::vector<NamedComponent> components = ComponentsOf(share.site);
    if (with_fields) components.insert(components.end(), share.fields.begin(), share.fields.end());
    if (components.empty()) add(PlaceOf(share.site), share.summary.records, {});
    for (size_t i = 0; i < components.size(); ++i) {
      add(PlaceOf(share.site), share.summary.records,
          ValueCells(share, components[i], share.summary.values.at(i)));
    }
  }
}

class StatsCommand : public Subcommand {
 public:
  Syntax Declare() override {
    return {WithFilters({{"--by", "GROUP", "site (the default), frame, dispatch, workgroup or stage",
                          [this](const std::string& value) { by_ = kGroupingNames.Parse(value); }},
                         ListingFormatFlag(json_)},
                        filter_)};
  }

  int Execute(const Endpoints& endpoints) override {
    static constexpr EnumNames<Grouping, 5> kTitles{{"SITE", "DISPATCH", "WORKGROUP", "STAGE", "FRAME"}};
    const bool has_numbers = by_ != Grouping::kWorkgroup && by_ != Grouping::kStage;
    Output out(STDOUT_FILENO);
    for_terminal_ = out.kind() == Output::Kind::kTerminal;
    Listing listing(out, {RunIdColumn(Filter::Parse(filter_)),
                          {kTitles[by_], has_numbers ? Column::kNumber : Column::kText,
                           by_ == Grouping::kSite ? Column::kOptional : Column::kNeeded},
                          {"PLACE"},
                          {"RECORDS", Column::kNumber},
                          {"VALUE"},
                          {"MIN", Column::kNumber},
                          {"MAX", Column::kNumber},
                          {"MEAN", Column::kNumber, Column::kOptional},
                          {"NAN", Column::kNumber},
                          {"INF", Column::kNumber},
                          {"FIRST NAN OR INF"}});
    Client client = ConnectOrLaunch(endpoints);
    client::AnalysisStream results(client, {filter_, StatsQuestion{by_}});
    Group group;
    while (std::optional<AnalysisResult> result = results.Next()) {
      auto& summary = std::get<SiteSummary>(*result);
      const auto& [run, definitions] = results.latest();
      if (group.run != run.id || group.key != summary.group) {
        Print(listing, group);
        group = {run.id, summary.group};
      }
      group.records += summary.records;
      const Site& site = definitions.site(summary.site);
      std::vector<NamedComponent> fields = FragmentFieldsOf(site);
      for (NamedComponent& field : fields) field.name = NameOfFragmentField(field.name, definitions);
      group.shares.push_back({site, std::move(summary), std::move(fields)});
    }
    Print(listing, group);
    listing.Flush();
    for (const Run& run : results.runs()) RunNotices().PrintCaveats(run, Interest::InRecords(filter_));
    return 0;
  }

 private:
  void Print(Listing& listing, const Group& group) const {
    if (group.shares.empty()) return;
    if (json_) {
      listing.Add(AsJson(group, by_));
    } else {
      AddRows(listing, group, by_, for_terminal_);
    }
  }

  std::vector<FilterTerm> filter_;
  Grouping by_ = Grouping::kSite;
  bool json_ = false;
  bool for_terminal_ = false;
};

}  // namespace

const SubcommandInfo kStatsCommand{
    "stats",
    "Count records, and give each argument's range, mean and NaNs",
    "shaderlog stats\n"
    "shaderlog stats --by dispatch --site blur.comp:14\n"
    "shaderlog stats --by workgroup --where 'isnan(weight)'",
    Make<StatsCommand>,
    "Counts each site's matching records, and summarises each of its arguments: the range and the mean of "
    "the finite values, the numbers of NaNs and infinities, and the first invocation that had one. --by "
    "first groups the records by a field.",
    Paging::kOn};

}  // namespace shaderlog::cli
