// How the parts of findings read, in text and in JSON.
#pragma once

#include <string>

#include "lib/record/analysis.h"
#include "viewer-cli/render/json.h"

namespace shaderlog::cli {

Scalar ScalarOf(ArgumentType type, uint64_t bits);
Scalar ScalarOf(double number);
// The shortest text that reads back exactly.
std::string TextOf(const Scalar& value);
// "4,0,1"
std::string TextOf(const Point& point);

// "1 dispatch", "1,536 dispatches"
std::string CountedDispatches(uint64_t count);
// "dispatch 3, thread 70 (global 70,0,0, workgroup 1,0,0)", or less the brackets if `briefly`.
std::string Describe(const Invocation& invocation, bool briefly = false);

// Both use the names that a record's JSON has.
void AddInvocation(JsonFields& fields, const Invocation& invocation);
void AddSite(JsonFields& fields, const Site& site);

}  // namespace shaderlog::cli
