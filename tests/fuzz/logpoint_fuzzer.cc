// Any text has an outline as source code. As a logpoint's values and condition, it is either refused or
// reported on.
#include "lib/base/bytes.h"
#include "lib/base/file.h"
#include "lib/expression/logpoint.h"
#include "lib/spirv/debug/debug_info.h"
#include "lib/spirv/debug/source_outline.h"
#include "lib/spirv/instrument.h"
#include "tests/fuzz/fuzz.h"

namespace shaderlog {

void Fuzz(std::string_view input) {
  spirv::SourceText::Lines lines;
  for (const std::string_view line : Split(input, '\n')) lines.emplace(lines.size() + 1, line);
  const spirv::SourceOutline outline(lines);
  for (const auto& declaration : outline.declarations())
    Require(declaration.scope.first <= declaration.scope.last);

  static const std::string bytes = ReadFile(SCOPES_MODULE, 1 << 20);
  static const spirv::Words words =
      ByteReader(bytes).Array<uint32_t>(static_cast<uint32_t>(bytes.size() / 4));
  static const spirv::Module module(words);
  Probes probes;
  Throws([&] { Logpoint::Parse(input); });
  if (Throws([&] { AddLogpoint(probes.logpoints, fmt::format("main o, {}", input)); })) return;
  const spirv::Instrumented result = Instrument(module, FindEntryPoint(module, {}, {}), {}, 0, probes);
  // A path may hold spaces, so an input such as "x:2" makes the place a line of another file.
  if (Logpoint::Parse(probes.logpoints.front()).where == "main") Require(result.logpoints.size() == 1);
  for (const Site& site : result.sites) Require(site.format.problem().empty());
}

}  // namespace shaderlog
