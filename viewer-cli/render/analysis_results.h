// Formats the values, invocations and sites in the results of analyses, as text and as JSON.
#pragma once

#include <string>

#include "lib/record/analysis.h"
#include "viewer-cli/render/json.h"

namespace shaderlog::cli {

Scalar ScalarOf(ArgumentType type, uint64_t bits);
Scalar ScalarOf(double number);
// Returns the shortest text that reads back exactly.
std::string TextOf(const Scalar& value);
// Returns text such as "4,0,1".
std::string TextOf(const Point& point);

// Returns text such as "dispatch 3, thread 70 (global 70,0,0, workgroup 1,0,0)". With `briefly`, it leaves
// out the parentheses.
std::string Describe(const Invocation& invocation, bool briefly = false);

// Both use the names that a record's JSON has.
void AddInvocation(JsonFields& fields, const Invocation& invocation);
void AddSite(JsonFields& fields, const Site& site);

}  // namespace shaderlog::cli
