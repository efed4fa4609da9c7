// Any filter either parses or is a UsageError. Each line of the input is a byte for the kind, then a value.
#include "lib/base/units.h"
#include "lib/record/filter.h"
#include "tests/fuzz/fuzz.h"

namespace shaderlog {

void Fuzz(std::string_view input) {
  std::vector<FilterTerm> terms;
  for (const std::string_view line : Split(input, '\n')) {
    if (line.empty()) continue;
    const FilterKind& kind = FilterKinds()[static_cast<uint8_t>(line[0]) % FilterKinds().size()];
    terms.push_back({std::string(kind.name), std::string(line.substr(1))});
  }
  Filter filter;
  const bool refused = Throws<UsageError>([&] { filter = Filter::Parse(terms); });
  for (const Interval& threads : filter.threads) Require(threads.first <= threads.last);
  Require(Throws<UsageError>([&] { CheckCaptureFilter(terms); }) || !refused);
  Throws<UsageError>([&] { ParseSize(input); });
}

}  // namespace shaderlog
