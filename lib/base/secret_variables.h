// The environment variables that hold credentials. No program that shaderlog starts inherits them.
#pragma once

#include <array>
#include <string_view>

namespace shaderlog {

constexpr const char* kTokenVariable = "SHADERLOG_TOKEN";
constexpr const char* kTokenFileVariable = "SHADERLOG_TOKEN_FILE";
constexpr const char* kPasswordVariable = "SHADERLOG_CLICKHOUSE_PASSWORD";

constexpr std::array<std::string_view, 3> kSecretVariables{kTokenVariable, kTokenFileVariable,
                                                           kPasswordVariable};

}  // namespace shaderlog
