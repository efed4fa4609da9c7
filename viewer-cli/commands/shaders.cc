#include <unistd.h>

#include <map>
#include <optional>

#include "lib/client/runs.h"
#include "lib/filter/selection.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/listing_command.h"
#include "viewer-cli/commands/module_dump.h"

namespace shaderlog::cli {
namespace {

struct ShaderRow {
  Shader shader;
  uint64_t records = 0;
  ModuleDump::Outcome dumped;
};

std::vector<std::string> PipelinesOf(const client::RunContents& contents, const Shader& shader) {
  const auto names = contents.usage.pipelines.find(shader.id);
  if (names == contents.usage.pipelines.end()) return {};
  return {names->second.begin(), names->second.end()};
}

RawJson AsJson(const client::RunContents& contents, const ShaderRow& row) {
  const auto& [shader, records, dumped] = row;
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
      .AddUnlessEmpty("skipped_why", shader.skipped_why)
      .AddUnlessEmpty("file", dumped.file)
      .AddUnlessEmpty("module_problem", dumped.problem);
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
  Syntax Declare() override {
    Syntax syntax = ListingCommand::Declare();
    syntax.flags.insert(syntax.flags.begin(),
                        {"--dump", "DIR", "Also write each listed shader's SPIR-V there, as HASH.spv",
                         [this](const std::string& value) { dump_folder_ = value; }});
    return syntax;
  }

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
           "skipped_why file module_problem";
  }

  void List(Client& client, Listing& listing) override {
    if (dump_folder_) return DumpAndList(client, *dump_folder_, listing);
    client::ForEachRunContents(client, terms_, [&](const client::RunContents& contents) {
      Add(contents, Select(contents), listing);
    });
  }

  // The files come first, so that a reader who closes the list early still gets them all.
  void DumpAndList(Client& client, const std::string& folder, Listing& listing) const {
    ModuleDump dump(folder);
    std::vector<std::pair<client::RunContents, std::vector<ShaderRow>>> runs;
    client::ForEachRunContents(client, terms_, [&](const client::RunContents& contents) {
      runs.emplace_back(contents, Select(contents));
    });
    for (auto& [contents, rows] : runs) {
      for (ShaderRow& row : rows) row.dumped = dump.Write(client, contents.run, row.shader);
      dump.EndRun(contents.run);
    }
    dump.Finish();
    for (const auto& [contents, rows] : runs) Add(contents, rows, listing);
  }

  std::vector<ShaderRow> Select(const client::RunContents& contents) const {
    std::map<ShaderId, uint64_t> records_by_shader;
    for (const auto& site : contents.definitions.sites()) {
      records_by_shader[site->shader] += contents.usage.RecordsOf(site->id);
    }
    std::vector<ShaderRow> rows;
    for (const auto& shader : contents.definitions.shaders()) {
      const uint64_t records = records_by_shader[shader->id];
      const bool is_wanted =
          records != 0 || contents.usage.CommandsOf(shader->id) != 0 || MatchesShader(filter_, *shader);
      if (shader->has_module() && is_wanted) rows.push_back({*shader, records});
    }
    return rows;
  }

  void Add(const client::RunContents& contents, std::span<const ShaderRow> rows, Listing& listing) const {
    for (const ShaderRow& row : rows) {
      if (json_) {
        listing.Add(AsJson(contents, row));
      } else {
        listing.Add(AsCells(contents, row.shader, row.records));
      }
    }
  }

  std::optional<std::string> dump_folder_;
};

}  // namespace

const SubcommandInfo kShadersCommand{
    "shaders",
    "List a run's shaders, logging or not, and how often each ran",
    "shaderlog shaders\n"
    "shaderlog shaders --run 3 --stage fragment -o json\n"
    "shaderlog shaders --shader blur --dump spirv/",
    Make<ShadersCommand>,
    "Lists each entry point that the latest run used, whether or not it has a printf. A row has the hash "
    "and the names that --shader accepts, and the reason if the shader can't be captured.",
    Paging::kOn};

}  // namespace shaderlog::cli
