#include "lib/record/probes.h"

#include <algorithm>
#include <vector>

namespace shaderlog {

void Checks::Add(std::string_view list) {
  for (const std::string_view part : Split(list, ',')) {
    const std::string_view name = Trim(part, " ");
    if (Lowercase(name) == "all") {
      bits_ |= ((1U << kCheckNames.names.size()) - 1) & ~BitOf(Check::kOverflow);
      continue;
    }
    try {
      Add(kCheckNames.Parse(name));
    } catch (const UsageError& error) {
      Fail<UsageError>("{}, all", error.what());
    }
  }
}

std::vector<Check> Checks::List() const {
  std::vector<Check> checks;
  for (size_t number = 0; number < kCheckNames.names.size(); ++number) {
    if (Has(static_cast<Check>(number))) checks.push_back(static_cast<Check>(number));
  }
  return checks;
}

std::string Checks::Text() const {
  std::vector<std::string_view> names;
  for (const Check check : List()) names.push_back(kCheckNames[check]);
  return Join(names, ",");
}

void Probes::Add(const Probes& others) {
  trace |= others.trace;
  checks.Add(others.checks);
  for (const std::string& logpoint : others.logpoints) {
    if (std::ranges::count(logpoints, logpoint) == 0) logpoints.push_back(logpoint);
  }
}

bool Probes::Includes(const Probes& others) const {
  const auto is_here = [&](const std::string& text) { return std::ranges::count(logpoints, text) != 0; };
  return (trace || !others.trace) && checks.Includes(others.checks) &&
         std::ranges::all_of(others.logpoints, is_here);
}

bool Probes::Overlaps(const Probes& others) const {
  return (trace && others.trace) || checks.Overlaps(others.checks) ||
         std::ranges::find_first_of(logpoints, others.logpoints) != logpoints.end();
}

bool Probes::RewriteEveryShader() const { return trace || !checks.empty(); }

std::string Probes::Text() const {
  std::vector<std::string> flags;
  if (trace) flags.emplace_back("--trace");
  if (!checks.empty()) flags.push_back("--check " + checks.Text());
  for (const std::string& logpoint : logpoints) flags.push_back(fmt::format("--print '{}'", logpoint));
  return Join(flags, " ");
}

}  // namespace shaderlog
