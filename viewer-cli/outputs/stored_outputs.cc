#include "viewer-cli/outputs/stored_outputs.h"

#include <algorithm>
#include <array>

#include "lib/client/runs.h"
#include "viewer-cli/render/analysis_results.h"
#include "viewer-cli/render/listing.h"

namespace shaderlog::cli {
namespace {

// Returns a word that a shell reads back as `word`, and that a terminal won't interpret.
std::string ShellWord(std::string_view word) {
  const auto is_plain = [](char c) {
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') ||
           std::string_view("%+,-./:=@_").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  const bool needs_escapes = Printable(word) != word;
  std::string quoted = needs_escapes ? "$'" : "'";
  for (const char c : word) {
    if (needs_escapes && !is_plain(c)) {
      quoted += fmt::format("\\{:03o}", static_cast<uint8_t>(c));
    } else {
      quoted += c == '\'' ? "'\\''" : std::string(1, c);
    }
  }
  return quoted + "'";
}

}  // namespace

std::string OutputRow::DescribeBuffer() const {
  const BufferPart& buffer = summary.buffer;
  return fmt::format("buffer {}{} ({})", buffer.number, buffer.name.empty() ? "" : " '" + buffer.name + "'",
                     summary.descriptor.Text());
}

std::string OutputRow::DescribeWriter() const {
  const std::string& pipeline = origin.context->pipeline;
  return pipeline.empty() ? "shader " + ShaderText().substr(0, 8) : "pipeline '" + pipeline + "'";
}

std::string OutputRow::FieldText(std::string_view name) const {
  if (name == "type") return summary.type.Name();
  if (name == "values") return Grouped(summary.values);
  if (name == "hash") return fmt::format("{:016x}", summary.hash);
  if (name == "nan") return summary.is_float() ? Grouped(summary.nans) : "";
  if (name == "inf") return summary.is_float() ? Grouped(summary.infinities) : "";
  if (summary.finite() == 0) return "";
  if (name == "min" || name == "max")
    return TextOf(summary.ValueOf(name == "min" ? summary.min : summary.max));
  return summary.is_float() ? fmt::format("{:.9g}", name == "mean" ? summary.mean : summary.signed_mean) : "";
}

RawJson OutputRow::AsJson() const {
  JsonObject object;
  object.Add("run", run)
      .Add("dispatch", origin.dispatch)
      .Add("submit", origin.submit)
      .Add("frame", origin.frame);
  object.Add("shader", ShaderText()).AddUnlessEmpty("pipeline", origin.context->pipeline);
  object.AddUnlessEmpty("labels", origin.context->labels);
  object.Add("buffer", summary.buffer.number).AddUnlessEmpty("name", summary.buffer.name);
  object.Add("set", summary.descriptor.set).Add("binding", summary.descriptor.binding);
  object.AddUnlessEmpty("element", summary.descriptor.element);
  object.Add("offset", summary.buffer.offset).Add("size", summary.buffer.size);
  object.Add("type", summary.type.Name()).Add("values", summary.values);
  if (summary.finite() != 0) {
    object.Add("min", summary.ValueOf(summary.min)).Add("max", summary.ValueOf(summary.max));
    if (summary.is_float())
      object.Add("mean", ScalarOf(summary.mean)).Add("signed_mean", ScalarOf(summary.signed_mean));
  }
  object.Add("nan", summary.nans).Add("inf", summary.infinities).Add("hash", FieldText("hash"));
  return object.Finish();
}

std::string DescribeOmission(const Omissions::value_type& omission) {
  const auto& [reason, commands] = omission;
  return commands.count == 1 ? fmt::format("in dispatch {}, {}", commands.first, reason)
                             : fmt::format("in dispatch {} and {} more, {}", commands.first,
                                           Grouped(commands.count - 1), reason);
}

Omissions ForEachOutput(client::Client& client, std::vector<FilterTerm> filter,
                        const std::function<void(OutputRow)>& visit) {
  // Terms of one name are alternatives, so this one would widen the user's.
  if (std::ranges::count(filter, "site", &FilterTerm::name) == 0)
    filter.push_back({"site", std::string(kOutputsFile)});
  Omissions omissions;
  const auto read = [&](const Records& records, const Definitions& definitions) {
    const RowIndex index(records.batch);
    std::array<uint32_t, kMaxRecordWords> words{};
    for (Row row = 0; row < records.batch.size(); ++row) {
      const Site& site = definitions.site(index.TableOf(row).site);
      const Origin& origin = index.SectionOf(row).origin;
      if (std::optional<OutputSummary> summary = OutputSummary::Read(site, index.ValuesOf(row, words))) {
        visit({records.run, origin, definitions.shader(site.shader).hash, std::move(*summary)});
      } else if (const std::optional<std::string> reason = OmissionOf(site)) {
        ++omissions.try_emplace(*reason, OmittedCommands{0, origin.dispatch.value_or(0)}).first->second.count;
      }
    }
  };
  client::ForEachBatch(client, {std::move(filter), Order::kThread}, read);
  return omissions;
}

uint64_t CountApartFromOutputs(client::Client& client, std::vector<FilterTerm> filter) {
  QueryRequest query{.filter = std::move(filter), .count_only = true};
  const uint64_t records = client.AskOne<Count>(query).records;
  if (records == 0) return 0;
  query.filter.push_back({"site", std::string(kOutputsFile)});
  return records - std::min(records, client.AskOne<Count>(query).records);
}

OutputsOfRun OutputsOfRun::Find(client::Client& client, RunId run) {
  OutputsOfRun found;
  client::ForEachRunDefinitions(
      client, std::array{FilterTerm{"run", IdText(run)}}, [&](const Definitions& definitions) {
        found.has_any =
            std::ranges::any_of(definitions.sites(), [](const Site* site) { return IsOutputSite(*site); });
        found.command_line = CommandLineOf(definitions);
        return false;
      });
  return found;
}

std::string OutputsOfRun::RunAgain(std::string_view flags) const {
  std::string command = fmt::format("shaderlog run {} --", flags);
  for (const std::string& word : command_line) command += " " + ShellWord(word);
  return command_line.empty() ? command + " PROGRAM" : command;
}

}  // namespace shaderlog::cli
