// Any words are either refused, or have variables that logpoints can be asked for on every line.
#include <set>

#include "lib/base/bytes.h"
#include "lib/record/limits.h"
#include "lib/spirv/debug/source_map.h"
#include "lib/spirv/instrument.h"
#include "lib/spirv/logpoints/printable.h"
#include "tests/fuzz/fuzz.h"

namespace shaderlog {
namespace {

void PrintEverything(const spirv::Module& module, spirv::EntryPoint entry) {
  constexpr size_t kMaxPlaces = 24;
  const spirv::SourceMap map(module);
  std::set<std::string> places;
  for (const spirv::MappedFunction* function : map.FunctionsOf(entry)) {
    for (const spirv::Position& position : function->positions) {
      if (position.line != 0 && places.size() < kMaxPlaces)
        places.insert(fmt::format("{}:{}", position.file, position.line));
    }
  }
  Probes probes{.logpoints = {"main:%40"}};
  for (const std::string& place : places) {
    std::string logpoint = place + " ";
    for (const auto& variable : ListVariablesAt(module, entry, Logpoint::ParsePlace(place))
                                    .value_or(spirv::LineVariables())
                                    .variables)
      logpoint += variable.name + ",";
    probes.logpoints.insert(probes.logpoints.end(), {place, logpoint});
  }
  for (const spirv::PrintableVariable& variable : ListVariables(module, entry)) {
    if (probes.logpoints.size() < Logpoint::kMaxCount) probes.logpoints.push_back("main " + variable.name);
  }
  for (const Site& site : Instrument(module, entry, {}, 0, probes).sites)
    Require(site.words() <= kMaxRecordWords && site.format.text().size() <= kMaxTextBytes);
}

}  // namespace

void Fuzz(std::string_view input) {
  const spirv::Words words = ByteReader(input).Array<uint32_t>(static_cast<uint32_t>(input.size() / 4));
  Throws([&] {
    const spirv::Module module(words);
    PrintEverything(module, FindEntryPoint(module, {}, {}));
  });
}

}  // namespace shaderlog
