// Between lib/record/analysis.h's types and their messages. FromProto checks what it reads, and throws.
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
void ToProto(const AnalysisResult& finding, pb::Finding* message);

}  // namespace shaderlog
