#include "viewer-cli/common/flags.h"

#include <algorithm>
#include <array>
#include <map>

#include "lib/expression/expression.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

// The filters in whose values a comma is just text.
constexpr std::array<std::string_view, 7> kTextFilters{"entry", "shader", "label", "grep",
                                                       "where", "since",  "until"};

// Spells out the other names of levels and stages, so that every release's daemon and agent can read them.
std::string WithStandardNames(std::string_view text) {
  static const std::map<std::string, std::string_view> standard_names{
      {"warning", "warn"},   {"err", "error"},         {"vert", "vertex"},   {"tesc", "tess-control"},
      {"tese", "tess-eval"}, {"geom", "geometry"},     {"frag", "fragment"}, {"comp", "compute"},
      {"rgen", "raygen"},    {"rint", "intersection"}, {"rahit", "any-hit"}, {"rchit", "closest-hit"},
      {"rmiss", "miss"},     {"rcall", "callable"}};
  std::vector<std::string_view> names;
  for (const std::string_view part : Split(text, ',')) {
    const auto found = standard_names.find(Lowercase(Trim(part)));
    names.push_back(found != standard_names.end() ? found->second : Trim(part));
  }
  return Join(names, ",");
}

}  // namespace

Flag Switch(std::string names, std::string help, bool& target) {
  return {std::move(names), "", std::move(help), [&target](const std::string&) { target = true; }};
}

Flag RecordFormatFlag(RecordFormat& format) {
  return {"-o,--output", "FORMAT", "text (the default), message, json or csv",
          [&format](const std::string& value) {
            format = kRecordFormatNames.Parse(value);
            if (format == RecordFormat::kNpy)
              Fail<UsageError>("only 'query' writes npy, since an array's length comes before its rows");
          }};
}

Flag FieldsFlag(std::vector<std::string>& names) {
  return {"--fields", "A,B,...", "Only these columns, each named after a field or an argument",
          [&names](const std::string& value) {
            for (const std::string_view part : Split(value, ',')) {
              const std::string_view name = Trim(part);
              if (name.empty()) Fail<UsageError>("'{}' has an empty name", value);
              if (std::ranges::count(names, name) == 0) names.emplace_back(name);
            }
          }};
}

Flag ListingFormatFlag(bool& json) {
  static constexpr EnumNames<bool, 2> kIsJson{{"text", "json"}};
  return {"-o,--output", "FORMAT", "text (the default) or json",
          [&json](const std::string& value) { json = kIsJson.Parse(value); }};
}

void CheckExpression(std::string_view text) {
  constexpr size_t kShownAround = 40;
  try {
    Expression::Parse(text);
  } catch (const SyntaxError& error) {
    const size_t ahead = std::min(error.column() - 1, kShownAround);
    const std::string_view shown = text.substr(error.column() - 1 - ahead, ahead + kShownAround);
    PrintNotice(shown);
    PrintNotice(std::string(Printable(shown.substr(0, ahead)).size(), ' ') + '^');
    throw;
  }
}

Flag FilterFlag(std::string_view name, std::vector<FilterTerm>& terms) {
  const FilterKind& kind = *std::ranges::find(FilterKinds(), name, &FilterKind::name);
  return {fmt::format("{}--{}", name == "grep" ? "-g," : "", name),
          std::string(kind.syntax),
          std::string(kind.help),
          [&terms, &kind](const std::string& value) {
            if (kind.name == "where") CheckExpression(value);
            const bool has_names = kind.name == "level" || kind.name == "stage";
            terms.push_back({std::string(kind.name), has_names ? WithStandardNames(value) : value});
          },
          "Filters (all must match; repeat one for alternatives; a number may be a range, A..B)",
          std::ranges::count(kTextFilters, name) == 0};
}

std::vector<Flag> WithFilters(std::vector<Flag> flags, std::vector<FilterTerm>& terms) {
  for (const FilterKind& kind : FilterKinds()) flags.push_back(FilterFlag(kind.name, terms));
  return flags;
}

std::vector<Flag> WithCaptureFilters(std::vector<Flag> flags, std::vector<FilterTerm>& terms) {
  for (const FilterKind& kind : FilterKinds()) {
    Flag& flag = flags.emplace_back(FilterFlag(kind.name, terms));
    if (!kind.can_steer_capture) flag.group.clear();  // Still parsed, so that the refusal can say why.
  }
  return flags;
}

bool NamesSeveralRuns(const Filter& filter) {
  return filter.runs.size() + size_t{filter.last_run} > 1 ||
         std::ranges::any_of(filter.runs, [](const Interval& runs) { return runs.first != runs.last; });
}

}  // namespace shaderlog::cli
