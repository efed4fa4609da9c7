// Converts between the types of lib/ and their protobuf messages. FromProto checks what it reads, and throws
// if that is malformed or over a limit.
#pragma once

#include <vector>

#include "lib/config/route.h"
#include "lib/record/definitions.h"
#include "lib/record/run.h"

namespace shaderlog {

namespace pb {
class Definitions;
class FilterChange;
class FilterTerm;
class Notice;
class Route;
class Run;
class RunIdentity;
class Tally;
}  // namespace pb

DefinitionList FromProto(const pb::Definitions& message);
FilterChange FromProto(const pb::FilterChange& message);
FilterTerm FromProto(const pb::FilterTerm& message);
Notice FromProto(const pb::Notice& message);
Route FromProto(const pb::Route& message);
Run FromProto(const pb::Run& message);
RunIdentity FromProto(const pb::RunIdentity& message);
RunCounters FromProto(const pb::Tally& message);

void ToProto(const DefinitionList& definitions, pb::Definitions* message);
void ToProto(const FilterChange& change, pb::FilterChange* message);
void ToProto(const FilterTerm& term, pb::FilterTerm* message);
void ToProto(const Notice& notice, pb::Notice* message);
void ToProto(const Route& route, pb::Route* message);
void ToProto(const Run& run, pb::Run* message);
void ToProto(const RunIdentity& identity, pb::RunIdentity* message);
void ToProto(const RunCounters& counters, pb::Tally* message);

// These two convert each element of a repeated field.
template <typename Repeated>
auto EachFromProto(const Repeated& messages) {
  std::vector<decltype(FromProto(*messages.begin()))> values;
  for (const auto& message : messages) values.push_back(FromProto(message));
  return values;
}

template <typename Values, typename Repeated>
void EachToProto(const Values& values, Repeated* messages) {
  for (const auto& value : values) ToProto(value, messages->Add());
}

}  // namespace shaderlog
