// The language of --print. docs/logpoints.md describes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/expression/expression.h"

namespace shaderlog {

// Asks a shader to log values at a place: "PLACE [VALUE, ...] [if CONDITION]".
struct Logpoint {
  static constexpr size_t kMaxBytes = 1024;
  static constexpr size_t kMaxCount = 64;  // In one run at one time.

  enum class Place : uint8_t {
    kLine,    // "blur.comp:14"
    kResult,  // "scan:%148"
    kStores,  // "scan": wherever its first value is assigned
  };

  struct Value {
    std::string text;
    Expression expression;

    // Whether it is only a variable, or a part of one.
    bool is_path() const {
      return expression.steps.size() == 1 && expression.steps[0].operation == Operation::kName;
    }
  };

  // Throws a UsageError that names the cause.
  static Logpoint Parse(std::string_view text);
  // The same for a place alone.
  static Logpoint ParsePlace(std::string_view place);

  std::string text;  // As typed, on one line.
  Place place = Place::kLine;
  std::string where;    // A file for kLine, and otherwise a shader's name or hash.
  uint32_t number = 0;  // The line, or the result's id.
  std::vector<Value> values;
  std::optional<Expression> condition;
};

// Adds a logpoint's text to `texts`, unless it is there. Throws a UsageError if it is malformed, or too many.
void AddLogpoint(std::vector<std::string>& texts, std::string_view text);

}  // namespace shaderlog
