#include <unistd.h>

#include <map>

#include "lib/client/runs.h"
#include "lib/filter/selection.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/listing_command.h"

namespace shaderlog::cli {
namespace {

std::vector<std::string> PipelinesOf(const client::RunContents& contents, const Shader& shader) {
  const auto names = contents.usage.pipelines.find(shader.id);
  if (names == contents.usage.pipelines.end()) return {};
  return {names->second.begin(), names->second.end()};
}

RawJson AsJson(const client::RunContents& contents, const Shader& shader, uint64_t records) {
  JsonObject object;
  object.Add("run", contents.run.id)
      .Add("shader", shader.HashText())
      .Add("stage", kStageNames[shader.stage])
      .Add("entry", shader.entry)
      .AddUnlessEmpty("name", shader.name)
      .Add("pipelines", PipelinesOf(contents, shader))
      .AddUnlessEmpty("compiler", shader.compiler)
      .Add("sites", shader.sites)
      .Add("dispatches", contents.usage.CommandsOf(shader.id))
      .Add("records", records)
      .AddUnlessEmpty("problem", shader.problem)
      .AddUnlessEmpty("skipped", shader.skipped)
      .AddUnlessEmpty("skipped_why", shader.skipped_why);
  return object.Finish();
}

std::vector<std::string> AsCells(const client::RunContents& contents, const Shader& shader,
                                 uint64_t records) {
  return {IdText(contents.run.id),
          shader.HashText(),
          std::string(kStageNames[shader.stage]),
          shader.entry,
          shader.name,
          Join(PipelinesOf(contents, shader), ", "),
          shader.compiler,
          Grouped(shader.sites),
          Grouped(contents.usage.CommandsOf(shader.id)),
          Grouped(records),
          shader.problem.empty() && shader.skipped != 0
              ? fmt::format("skipped {}: {}", Counted(shader.skipped, "instruction"), shader.skipped_why)
              : shader.problem};
}

class ShadersCommand : public ListingCommand {
  std::vector<Column> Columns() const override {
    return {RunIdColumn(filter_),
            {"SHADER"},
            {"STAGE"},
            {"ENTRY", Column::kText, Column::kOptional},
            {"NAME"},
            {"PIPELINES",
             isatty(STDOUT_FILENO) != 0 ? Column::kText : Column::kHidden},  // Scripts count columns.
            {"COMPILER", Column::kText, Column::kOptional},
            {"SITES", Column::kNumber, Column::kOptional},
            {"DISPATCHES", Column::kNumber},
            {"RECORDS", Column::kNumber},
            {"PROBLEM"}};
  }

  std::string_view FieldNames() const override {
    return "run shader stage entry name pipelines compiler sites dispatches records problem skipped "
           "skipped_why";
  }

  void List(Client& client, Listing& listing) override {
    client::ForEachRunContents(client, terms_,
                               [&](const client::RunContents& contents) { Add(contents, listing); });
  }

  void Add(const client::RunContents& contents, Listing& listing) const {
    std::map<ShaderId, uint64_t> records_by_shader;
    for (const auto& site : contents.definitions.sites()) {
      records_by_shader[site->shader] += contents.usage.RecordsOf(site->id);
    }
    for (const auto& shader : contents.definitions.shaders()) {
      const uint64_t records = records_by_shader[shader->id];
      const bool is_wanted =
          records != 0 || contents.usage.CommandsOf(shader->id) != 0 || MatchesShader(filter_, *shader);
      if (!shader->has_module() || !is_wanted) continue;
      if (json_) {
        listing.Add(AsJson(contents, *shader, records));
      } else {
        listing.Add(AsCells(contents, *shader, records));
      }
    }
  }
};

}  // namespace

const SubcommandInfo kShadersCommand{
    "shaders",
    "List a run's shaders, logging or not, and how often each ran",
    "shaderlog shaders\n"
    "shaderlog shaders --run 3 --stage fragment -o json",
    Make<ShadersCommand>,
    "Lists each entry point that the latest run used, whether or not it has a printf. A row has the hash "
    "and the names that --shader accepts, and the reason if the shader can't be captured.",
    Paging::kOn};

}  // namespace shaderlog::cli
