#include "proto/revision.h"

#include <algorithm>
#include <functional>

namespace shaderlog {
namespace {

Revision RevisionForAnalysis(const Question& question) {
  if (std::holds_alternative<FramesQuestion>(question.body)) return {1, "'frames'"};
  if (const auto* stats = std::get_if<StatsQuestion>(&question.body); stats && stats->by == Grouping::kFrame)
    return {1, "--by frame"};
  if (const auto* diff = std::get_if<DiffQuestion>(&question.body); diff && diff->compares_frames())
    return {1, "RUN@FRAME"};
  if (const auto* plot = std::get_if<PlotQuestion>(&question.body)) {
    if (plot->skips_unfinished) return {4, "'plot --follow'"};
    if (plot->over != Domain::kInvocation) return {4, "--over"};
    if (HidesFragments(plot->pooling)) return {4, "that --pool"};
    if (plot->composes_draws) return {4, "'plot --frame'"};
  }
  return {};
}

Revision RevisionForChange(const FilterChange& change) {
  const Revision of_filter = RevisionFor(change.filter);
  if (!change.probes) return of_filter;
  const std::vector<Check> checks = change.probes->probes.checks.List();
  if (!checks.empty() && checks.back() > kLastOriginalCheck) return {5, "those checks"};
  return std::ranges::max(Revision{2, "'set' with probes"}, of_filter, std::less(), &Revision::number);
}

}  // namespace

Revision RevisionFor(std::span<const FilterTerm> filter) {
  const auto names_last_workgroup = [](const FilterTerm& term) {
    return term.name == "workgroup" && Trim(term.value) == "last";
  };
  if (std::ranges::any_of(filter, names_last_workgroup)) return {5, "--workgroup last"};
  for (const auto& [name, value] : filter) {
    if (name == "every") return {1, "--every"};
    if (name != "frame") continue;
    for (const std::string_view part : Split(value, ',')) {
      if (Trim(part) == "last") return {1, "--frame last"};
      if (Trim(part) == "next") return {1, "--frame next"};
      if (Trim(part) == "all") return {1, "--frame all"};
    }
  }
  return {};
}

Revision RevisionFor(const Request& request) {
  if (const auto* control = std::get_if<TailControl>(&request);
      control && *control == TailControl::kSkipKeeping)
    return {4, "keeping errors in a skip"};
  if (std::holds_alternative<ModuleRequest>(request)) return {3, "stored modules"};
  if (const auto* relay = std::get_if<RelayRequest>(&request); relay && !relay->withhold_modules.empty())
    return {3, "--no-modules"};
  if (const auto* steer = std::get_if<FilterChangeRequest>(&request)) return RevisionForChange(steer->change);
  const Revision of_filter = std::visit(
      [](const auto& body) {
        if constexpr (requires { body.filter; }) {
          return RevisionFor(body.filter);
        } else {
          return Revision();
        }
      },
      request);
  const auto* question = std::get_if<Question>(&request);
  if (question == nullptr) return of_filter;
  return std::ranges::max(RevisionForAnalysis(*question), of_filter, std::less(), &Revision::number);
}

}  // namespace shaderlog
