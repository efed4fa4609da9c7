#include "viewer-cli/render/findings_report.h"

#include <vector>

namespace shaderlog::cli {

std::string RangeText(std::optional<Interval> range) {
  if (!range) return "";
  return range->first == range->last ? std::to_string(range->first)
                                     : fmt::format("{}..{}", range->first, range->last);
}

std::string InvocationsText(const client::SiteFindings& findings) {
  const InvocationIds& ids = findings.ids;
  const std::string_view first = findings.all.count == 1 ? "" : " first";
  if (ids.pixel) return fmt::format("pixel {},{}{}", (*ids.pixel)[0], (*ids.pixel)[1], first);
  if (ids.vertex) return fmt::format("vertex {}{}", *ids.vertex, first);
  return RangeText(findings.all.threads);
}

std::string PipelinesText(const client::SiteFindings& findings, const Shader& shader) {
  constexpr size_t kMaxNames = 3;
  std::vector<std::string> names(findings.pipelines.begin(), findings.pipelines.end());
  std::erase(names, "");
  if (names.size() > kMaxNames) {
    names[kMaxNames - 1] = fmt::format("{} more", names.size() - kMaxNames + 1);
    names.resize(kMaxNames);
  }
  if (!names.empty()) return Join(names, ", ");
  return !shader.name.empty() || !shader.has_module() ? shader.name : shader.HashText().substr(0, 8);
}

std::string MessageOf(const client::SiteFindings& findings, const Site& site) {
  return findings.kept != 0 ? findings.message : site.format.text();
}

std::string DescribeFindings(const client::SiteFindings& findings, const Definitions& definitions) {
  const Site& site = definitions.site(findings.site);
  std::string text =
      fmt::format("{} {}", kLevelNames[site.level], kCheckNames[site.check().value_or(Check())]);
  if (site.source.line != 0) text += " at " + PlaceOf(site);
  if (const std::string names = PipelinesText(findings, definitions.shader(site.shader)); !names.empty())
    text += " in " + names;
  text += ", " + Counted(findings.all.count, "finding");
  const auto add_range = [&](std::string_view one, std::string_view many, std::optional<Interval> range) {
    if (range) text += fmt::format(", {} {}", range->first == range->last ? one : many, RangeText(range));
  };
  add_range("dispatch", "dispatches", findings.all.dispatches);
  add_range("thread", "threads", findings.all.threads);
  if (findings.ids.pixel || findings.ids.vertex) text += ", " + InvocationsText(findings);
  return text + ": " + MessageOf(findings, site);
}

}  // namespace shaderlog::cli
