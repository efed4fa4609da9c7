// Any suppression file either parses or is a UsageError, and what is written of it reads back the same. So
// does the entry for a site with any names.
#include "lib/base/error.h"
#include "lib/filter/suppressions.h"
#include "tests/fuzz/fuzz.h"

namespace shaderlog {

void Fuzz(std::string_view input) {
  std::string text;
  if (!Throws<UsageError>([&] { text = SuppressionsText(ParseSuppressions(input)); }))
    Require(SuppressionsText(ParseSuppressions(text)) == text);

  const std::vector<std::string_view> parts = Split(input, '\n');
  if (parts.size() < 3 || input.find('\0') != std::string_view::npos) return;
  const Site site{.source = {std::string(parts[0]), static_cast<uint32_t>(parts.size() % 2)},
                  .format = PrintfFormat(AsFormat(parts[1]) + ": %r", std::array{ArgumentType{}}),
                  .detail = Check::kNan};
  const Shader shader{.hash = 1};
  Require(
      Suppression::Parse(Suppression::For(site, shader, parts[2]).Text()).Matches(site, shader, parts[2]));
}

}  // namespace shaderlog
