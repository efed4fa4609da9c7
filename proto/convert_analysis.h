// Converts between the types of lib/record/analysis.h and their protobuf messages. FromProto checks what it
// reads, and throws if that is malformed or over a limit.
#pragma once

#include "lib/record/analysis.h"

namespace shaderlog {

namespace pb {
class Analysis;
class Finding;
}  // namespace pb

Question FromProto(const pb::Analysis& message);
AnalysisResult FromProto(const pb::Finding& message);

void ToProto(const Question& question, pb::Analysis* message);
void ToProto(const AnalysisResult& result, pb::Finding* message);

}  // namespace shaderlog
