#include "lib/client/runs.h"
#include "lib/filter/selection.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/listing_command.h"

namespace shaderlog::cli {
namespace {

uint64_t RepeatsOf(const client::RunContents& contents, const Site& site) {
  const auto repeats = contents.run.counters.repeats.find(site.id);
  return repeats == contents.run.counters.repeats.end() ? 0 : repeats->second.count;
}

RawJson AsJson(const client::RunContents& contents, const Site& site) {
  const Shader& shader = contents.definitions.shader(site.shader);
  std::vector<RawJson> arguments;
  for (const PrintfFormat::Argument& argument : site.format.arguments()) {
    JsonObject object;
    object.AddUnlessEmpty("name", argument.name).Add("type", argument.type.Name());
    arguments.push_back(object.Finish());
  }
  JsonObject object;
  object.Add("run", contents.run.id)
      .Add("site", site.id)
      .Add("stage", kStageNames[shader.stage])
      .AddUnlessEmpty("entry", shader.entry)
      .AddUnlessEmpty("shader", shader.has_module() ? shader.HashText() : "")
      .Add("level", kLevelNames[site.level])
      .Add("check", site.check() ? std::optional(kCheckNames[*site.check()]) : std::nullopt)
      .AddUnlessEmpty("op", site.step() ? site.step()->op : "")
      .AddUnlessEmpty("file", site.source.file)
      .AddUnlessEmpty("line", site.source.line)
      .Add("format", site.format.text())
      .Add("arguments", arguments)
      .AddUnlessEmpty("problem", site.format.problem())
      .Add("records", contents.usage.RecordsOf(site.id))
      .AddUnlessEmpty("repeats", RepeatsOf(contents, site));
  return object.Finish();
}

// Returns a format that the user wrote as it is. For one that shaderlog made up, it returns the message with
// each value's type in its place, as in "result=<f32>". A traced instruction's message states its type
// already.
std::string ReadableFormat(const Site& site) {
  const PrintfFormat& format = site.format;
  if (site.kind() == SiteKind::kMessage && format.text().find("%r") == std::string::npos)
    return format.text();
  std::string text;
  for (const PrintfFormat::Argument& argument : format.arguments())
    text += fmt::format("{}<{}>", argument.text_before, site.step() ? "value" : argument.type.Name());
  return text + format.text_after();
}

std::vector<std::string> AsCells(const client::RunContents& contents, const Site& site, bool for_terminal) {
  const Shader& shader = contents.definitions.shader(site.shader);
  std::string format(Trim(for_terminal ? ReadableFormat(site) : site.format.text(), "\r\n"));
  if (!site.format.problem().empty()) format += fmt::format("  ({})", site.format.problem());
  std::string records = Grouped(contents.usage.RecordsOf(site.id));
  if (const uint64_t repeats = RepeatsOf(contents, site)) records += " + " + Grouped(repeats);
  return {IdText(contents.run.id),
          IdText(site.id),
          site.source == SourceLine() ? "" : PlaceOf(site),
          std::string(kStageNames[shader.stage]),
          shader.has_module() ? shader.HashText().substr(0, 8) : "",
          std::string(kLevelNames[site.level]),
          records,
          format};
}

// A site is listed if it has matching records, or if it is a printf that the filter matches. The first test
// matters because records can match --shader by a pipeline's name, which a site doesn't know. The sites of
// traces and checks are too many to list without records.
bool IsWanted(const Filter& filter, const client::RunContents& contents, const Site& site) {
  return contents.usage.RecordsOf(site.id) != 0 ||
         (site.kind() == SiteKind::kMessage && MatchesSite(filter, site) &&
          MatchesShader(filter, contents.definitions.shader(site.shader)));
}

class SitesCommand : public ListingCommand {
  std::vector<Column> Columns() const override {
    return {RunIdColumn(filter_),
            {"SITE", Column::kNumber},
            {"PLACE"},
            {"STAGE", Column::kText, Column::kOptional},
            {"SHADER", Column::kText, Column::kOptional},
            {"LEVEL"},
            {"RECORDS", Column::kNumber},
            {"FORMAT"}};
  }

  std::string_view FieldNames() const override {
    return "run site stage entry shader level check op file line format arguments problem records "
           "repeats";
  }

  void List(Client& client, Listing& listing) override {
    client::ForEachRunContents(client, terms_, [&](const client::RunContents& contents) {
      for (const auto& site : contents.definitions.sites()) {
        if (!IsWanted(filter_, contents, *site)) continue;
        if (json_) {
          listing.Add(AsJson(contents, *site));
        } else {
          listing.Add(AsCells(contents, *site, listing.is_on_terminal()));
        }
      }
    });
  }
};

}  // namespace

const SubcommandInfo kSitesCommand{
    "sites",
    "List a run's printfs, and how many records each wrote",
    "shaderlog sites\n"
    "shaderlog sites --dispatch 5 --thread 37",
    Make<SitesCommand>,
    "Lists the places in the latest run's shaders that log: each printf, and those sites of a trace or a "
    "check that have records. A row has the id and the place that --site accepts, the format, and the "
    "number of matching records.",
    Paging::kOn};

}  // namespace shaderlog::cli
