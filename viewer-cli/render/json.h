// Writes JSON straight into a string. The output is valid for any input bytes, and has no control character
// that a terminal would interpret.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "lib/base/text.h"
#include "lib/printf/printf_format.h"
#include "lib/record/invocation.h"

namespace shaderlog::cli {

// Malformed UTF-8 becomes U+FFFD.
void AppendJson(std::string& out, std::string_view text);
// NaN and the infinities become strings, and a value that couldn't be logged, null.
void AppendJson(std::string& out, const Scalar& value);

// Bools, unsigned numbers and ids.
template <typename T>
requires std::unsigned_integral<T> || std::is_enum_v<T>
void AppendJson(std::string& out, T value) {
  if constexpr (std::same_as<T, bool>) {
    out += value ? "true" : "false";
  } else {
    AppendNumber(out, static_cast<uint64_t>(value));
  }
}

// JSON that is already written.
struct RawJson {
  std::string text;
};

inline void AppendJson(std::string& out, const RawJson& json) { out += json.text; }

template <std::ranges::range Range>
requires(!std::convertible_to<Range, std::string_view>) void AppendJson(std::string& out,
                                                                        const Range& values) {
  out += '[';
  const size_t start = out.size();
  for (const auto& value : values) {
    if (out.size() != start) out += ',';
    AppendJson(out, value);
  }
  out += ']';
}

// Appends a record's arguments as an array, in which a vector is an array too.
void AppendJsonArguments(std::string& out, const PrintfFormat& format, std::span<const uint32_t> words);

// Appends `,"name":value` to a string for each field, to continue an object. Names must need no escaping.
class JsonFields {
 public:
  explicit JsonFields(std::string& out) : out_(out) {}

  template <typename T>
  JsonFields& Add(std::string_view name, const T& value) {
    out_ += ",\"";
    out_ += name;
    out_ += "\":";
    AppendJson(out_, value);
    return *this;
  }

  // These two leave out a field that doesn't apply.
  template <typename T>
  JsonFields& Add(std::string_view name, const std::optional<T>& value) {
    return value ? Add(name, *value) : *this;
  }
  template <typename T>
  JsonFields& AddUnlessEmpty(std::string_view name, const T& value) {
    return value == T{} ? *this : Add(name, value);
  }

 private:
  std::string& out_;
};

void AddIds(JsonFields& fields, const InvocationIds& ids);

// Builds a whole object, which must have at least one field.
class JsonObject : public JsonFields {
 public:
  JsonObject() : JsonFields(fields_) {}
  JsonObject(const JsonObject&) = delete;

  RawJson Finish() const { return {"{" + fields_.substr(1) + "}"}; }

 private:
  std::string fields_;
};

}  // namespace shaderlog::cli
