#include "lib/record/probes.h"

#include <vector>

namespace shaderlog {

void Checks::Add(std::string_view list) {
  for (const std::string_view part : Split(list, ',')) {
    const std::string_view name = Trim(part, " ");
    if (Lowercase(name) == "all") {
      bits_ = (1U << kCheckNames.names.size()) - 1;
      continue;
    }
    try {
      Add(kCheckNames.Parse(name));
    } catch (const UsageError& error) {
      Fail<UsageError>("{}, all", error.what());
    }
  }
}

std::string Checks::Text() const {
  std::vector<std::string_view> names;
  for (size_t number = 0; number < kCheckNames.names.size(); ++number) {
    if (Has(static_cast<Check>(number))) names.push_back(kCheckNames.names[number]);
  }
  return Join(names, ",");
}

}  // namespace shaderlog
