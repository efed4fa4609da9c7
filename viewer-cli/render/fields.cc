#include "viewer-cli/render/fields.h"

#include <algorithm>
#include <array>

#include "lib/base/spelling.h"
#include "viewer-cli/render/analysis_results.h"
#include "viewer-cli/render/cursor.h"
#include "viewer-cli/render/json.h"

namespace shaderlog::cli {
namespace {

constexpr std::string_view kAxisLetters = "xyz";

constexpr auto kNumberFields = std::to_array<std::string_view>(
    {"run", "frame", "submit", "dispatch", "thread", "vertex", "instance", "primitive", "invocation", "view",
     "sample", "depth", "fragment.depth", "fragment.primitive", "id", "site", "line"});

constexpr auto kPointFields = std::to_array<std::pair<std::string_view, size_t>>(
    {{"global", 3}, {"workgroup", 3}, {"local", 3}, {"pixel", 2}, {"tess_coord", 3}});

const Shader& ShaderOf(const BatchSource& source, const Record& record) {
  return source.definitions.shader(record.site.shader);
}

constexpr auto kTextFields = std::to_array<TextField>({
    {"cursor",
     [](const BatchSource& source, const Record& record) {
       return Cursor::Prefix(source.store) + std::to_string(record.position);
     }},
    {"time",
     [](const BatchSource&, const Record& record) {
       return record.section.origin.time == 0 ? "" : FormatTime(record.section.origin.time);
     },
     TextField::Kind::kTime},
    {"stage", [](const BatchSource& source,
                 const Record& record) { return std::string(kStageNames[ShaderOf(source, record).stage]); }},
    {"entry", [](const BatchSource& source, const Record& record) { return ShaderOf(source, record).entry; }},
    {"shader",
     [](const BatchSource& source, const Record& record) {
       const Shader& shader = ShaderOf(source, record);
       return shader.has_module() ? shader.HashText() : "";
     }},
    {"pipeline",
     [](const BatchSource&, const Record& record) { return record.section.origin.context->pipeline; }},
    {"labels",
     [](const BatchSource&, const Record& record) {
       const std::vector<std::string>& labels = record.section.origin.context->labels;
       std::string json;
       if (!labels.empty()) AppendJson(json, labels);
       return json;
     },
     TextField::Kind::kJson},
    {"level",
     [](const BatchSource&, const Record& record) { return std::string(kLevelNames[record.site.level]); }},
    {"check",
     [](const BatchSource&, const Record& record) {
       const std::optional<Check> check = record.site.check();
       return std::string(check ? kCheckNames[*check] : "");
     }},
    {"op",
     [](const BatchSource&, const Record& record) {
       return std::string(record.site.step() ? record.site.step()->op : "");
     }},
    {"file", [](const BatchSource&, const Record& record) { return record.site.source.file; }},
    {"message", [](const BatchSource&, const Record& record) { return std::string(record.message()); }},
    {"args",
     [](const BatchSource&, const Record& record) {
       std::string json;
       AppendJsonArguments(json, record.site.format, record.arguments());
       return json;
     },
     TextField::Kind::kJson},
});

// Returns "global.x" for that, or for CSV's "global_x". Returns nothing if the name isn't a field's axis.
std::optional<std::string> AsAxis(std::string_view name) {
  if (name.size() < 3) return std::nullopt;
  const std::string_view point = name.substr(0, name.size() - 2);
  const char separator = name[point.size()];
  if ((separator != '.' && separator != '_') || kAxisLetters.find(name.back()) >= AxesOf(point))
    return std::nullopt;
  return fmt::format("{}.{}", point, name.back());
}

std::vector<std::string> FieldNames() {
  std::vector<std::string> names(kNumberFields.begin(), kNumberFields.end());
  for (const auto& [name, axes] : kPointFields) names.emplace_back(name);
  for (const TextField& field : kTextFields) names.emplace_back(field.name);
  return names;
}

// Returns the numbers that --where would find under a name, or under the names of its components.
std::vector<Source> FindNumbers(std::string_view name, const Definitions& definitions, const Site& site) {
  std::vector<Source> numbers;
  const auto add = [&](std::string token) {
    Source source = Bind({{{Operation::kName, std::move(token)}}}, definitions, site).front().source;
    if (std::holds_alternative<std::monostate>(source)) return false;
    numbers.push_back(std::move(source));
    return true;
  };
  for (const char axis : kAxisLetters.substr(0, AxesOf(name))) add(fmt::format("{}.{}", name, axis));
  if (numbers.empty() && add(std::string(name))) return numbers;
  if (const auto axis = AsAxis(name); axis && add(*axis)) return numbers;
  if (numbers.empty()) {
    while (add(fmt::format("{}[{}]", name, numbers.size()))) continue;
  }
  return numbers;
}

}  // namespace

BoundField BindField(std::string_view name, RunId run, const Definitions& definitions, const Site& site) {
  std::vector<Source> numbers = FindNumbers(name, definitions, site);
  if (!numbers.empty()) return {std::move(numbers)};
  if (name == "run") return {{static_cast<uint64_t>(run)}};
  if (name == "id" && site.step() && site.step()->id != 0) return {{uint64_t{site.step()->id}}};
  const auto* text = std::ranges::find(kTextFields, name, &TextField::name);
  return {.text = text != kTextFields.end() ? text : nullptr};
}

std::optional<Scalar> ReadNumber(const Source& source, const Record& record) {
  if (const auto* component = std::get_if<Component>(&source)) return component->In(record.words);
  std::optional<uint64_t> number;
  if (const auto* constant = std::get_if<uint64_t>(&source)) {
    number = *constant;
  } else if (const auto* origin = std::get_if<OriginField>(&source)) {
    number = record.section.origin.**origin;
  } else if (const auto* id = std::get_if<IdField>(&source)) {
    number = (*id)(record.ids());
  } else if (record.invocation != kNoInvocation) {
    number = record.invocation;
  }
  return number ? std::optional(ScalarOf({ScalarKind::kUnsigned, 64}, *number)) : std::nullopt;
}

size_t AxesOf(std::string_view name) {
  const auto* found = std::ranges::find(kPointFields, name, [](const auto& field) { return field.first; });
  return found != kPointFields.end() ? found->second : 0;
}

std::string NameOfArgument(const Site& site, size_t index) {
  const std::string& name = site.format.arguments()[index].name;
  return name.empty() ? fmt::format("arg{}", index) : name;
}

FieldCheck::FieldCheck(std::span<const std::string> names) {
  const std::vector<std::string> fields = FieldNames();
  std::ranges::copy_if(names, std::back_inserter(unknown_), [&](const std::string& name) {
    return std::ranges::count(fields, name) == 0 && !AsAxis(name);
  });
}

void FieldCheck::AddSite(const Site& site) {
  std::erase_if(unknown_, [&](const std::string& name) { return !FindVector(name, site).empty(); });
  if (unknown_.empty()) return;
  for (size_t i = 0; i < site.format.arguments().size(); ++i) arguments_.insert(NameOfArgument(site, i));
}

void FieldCheck::AddSites(const Definitions& definitions) {
  for (const auto& site : definitions.sites()) AddSite(*site);
}

std::string FieldCheck::Problem() const {
  if (unknown_.empty()) return "";
  std::vector<std::string> names = FieldNames();
  names.insert(names.end(), arguments_.begin(), arguments_.end());
  return fmt::format("no field or argument is called '{}'; {}", unknown_.front(),
                     SpellingHint(unknown_.front(), names, "'shaderlog sites -o json' lists the arguments"));
}

}  // namespace shaderlog::cli
