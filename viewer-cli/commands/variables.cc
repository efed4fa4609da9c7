#include <algorithm>

#include "lib/spirv/logpoints/printable.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/listing_command.h"
#include "viewer-cli/commands/stored_shaders.h"

namespace shaderlog::cli {
namespace {

RawJson AsJson(const StoredShader& stored, const spirv::PrintableVariable& variable) {
  JsonObject object;
  object.Add("run", stored.run.id)
      .Add("shader", stored.shader.HashText())
      .Add("stage", kStageNames[stored.shader.stage])
      .Add("entry", stored.shader.entry)
      .Add("name", variable.name)
      .AddUnlessEmpty("type", variable.type)
      .Add("kind", variable.kind)
      .AddUnlessEmpty("file", variable.declared.file)
      .AddUnlessEmpty("line", variable.declared.line)
      .Add("members", variable.members)
      .AddUnlessEmpty("problem", variable.problem);
  return object.Finish();
}

std::vector<std::string> AsCells(const StoredShader& stored, const spirv::PrintableVariable& variable) {
  const SourceLine& declared = variable.declared;
  return {IdText(stored.run.id),
          stored.shader.HashText().substr(0, 8),
          std::string(kStageNames[stored.shader.stage]),
          variable.name,
          variable.type,
          std::string(variable.kind),
          declared.line == 0 ? "" : fmt::format("{}:{}", FileName(declared.file), declared.line),
          Join(variable.members, ", "),
          variable.problem};
}

class VariablesCommand : public ListingCommand {
 public:
  Syntax Declare() override {
    Syntax syntax = ListingCommand::Declare();
    syntax.flags.push_back({"[PLACE]", "FILE[:LINE]|SHADER",
                            "Where they are to be printed (default: anywhere)",
                            [this](const std::string& value) { place_ = Logpoint::ParsePlace(value); }});
    return syntax;
  }

 private:
  std::vector<Column> Columns() const override {
    return {RunIdColumn(filter_),
            {"SHADER"},
            {"STAGE", Column::kText, Column::kOptional},
            {"NAME"},
            {"TYPE"},
            {"KIND"},
            {"DECLARED"},
            {"MEMBERS", Column::kText, Column::kOptional},
            {"PROBLEM"}};
  }

  std::string_view FieldNames() const override {
    return "run shader stage entry name type kind file line members problem";
  }

  void List(Client& client, Listing& listing) override {
    bool is_found = false;
    const spirv::LogpointSearch search = ForEachStoredShader(client, terms_, [&](const StoredShader& stored) {
      try {
        if (stored.module == nullptr) Fail("{}", stored.problem);
        if (place_ && !stored.Matches(*place_)) return;
        is_found = true;
        for (const spirv::PrintableVariable& variable : VariablesOf(stored)) {
          if (json_) {
            listing.Add(AsJson(stored, variable));
          } else {
            listing.Add(AsCells(stored, variable));
          }
        }
      } catch (const Error& error) {
        PrintOnce(fmt::format("run {}: a shader can't be read: {}", IdText(stored.run.id), error.what()));
      }
    });
    if (!is_found) Fail("{}", place_ ? search.ExplainMiss(*place_) : "there is no shader to read");
  }

  std::vector<spirv::PrintableVariable> VariablesOf(const StoredShader& stored) {
    if (!place_ || place_->place == Logpoint::Place::kStores)
      return ListVariables(*stored.module, stored.entry());
    spirv::LineVariables listed =
        ListVariablesAt(*stored.module, stored.entry(), *place_).value_or(spirv::LineVariables());
    if (place_->place == Logpoint::Place::kLine && listed.line.line != place_->number)
      PrintOnce(fmt::format("line {} has no code, so these are the variables after line {}", place_->number,
                            listed.line.line));
    return std::move(listed.variables);
  }

  void PrintOnce(const std::string& notice) {
    if (printed_.insert(notice).second) PrintNotice(notice);
  }

  std::optional<Logpoint> place_;
  std::set<std::string> printed_;
};

}  // namespace

const SubcommandInfo kVariablesCommand{"variables",
                                       "List the variables that --print can show",
                                       "shaderlog variables blur.comp:14\n"
                                       "shaderlog variables scan_blocks -o json",
                                       Make<VariablesCommand>,
                                       "Lists the variables of the latest run's shaders, from their stored "
                                       "modules. With a line, it lists those that are in "
                                       "scope once that line has run, and says which are optimized out. With "
                                       "a file or a shader, it lists all of that "
                                       "shader's.",
                                       Paging::kOn};

}  // namespace shaderlog::cli
