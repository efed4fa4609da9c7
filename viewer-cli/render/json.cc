#include "viewer-cli/render/json.h"

#include <algorithm>
#include <cmath>

#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

void AppendCharacter(std::string& out, std::string_view character) {
  constexpr std::string_view kShort = "\"\\\n\r\t", kLetters = "\"\\nrt";
  if (const size_t index = kShort.find(character[0]); index != std::string_view::npos) {
    out += '\\';
    out += kLetters[index];
  } else if (IsPlain(character) || Printable(character) == character) {
    out += character;
  } else {
    out += fmt::format("\\u{:04x}", CodePointOf(character));
  }
}

void AppendFloat(std::string& out, const Scalar& value) {
  const double number = value.AsFloat();
  if (!std::isfinite(number))
    return AppendJson(out, std::isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
  const size_t start = out.size();
  value.AppendTo(out);
  // Readers that tell integers from floats would otherwise lose the type, and the sign of zero.
  if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
}

}  // namespace

void AppendJson(std::string& out, std::string_view text) {
  out += '"';
  if (IsPlain<'"', '\\'>(text)) {
    out += text;
  } else {
    while (!text.empty()) {
      const size_t length = Utf8Length(text);
      AppendCharacter(out, length == 0 ? "\uFFFD" : text.substr(0, length));
      text.remove_prefix(std::max<size_t>(length, 1));
    }
  }
  out += '"';
}

void AppendJson(std::string& out, const Scalar& value) {
  switch (value.type().kind) {
    case ScalarKind::kFloat:
      return AppendFloat(out, value);
    case ScalarKind::kBool:
      return AppendJson(out, value.AsUnsigned() != 0);
    case ScalarKind::kOpaque:
      out += "null";
      return;
    default:
      return value.AppendTo(out);
  }
}

void AppendJsonArguments(std::string& out, const PrintfFormat& format, std::span<const uint32_t> words) {
  out += '[';
  for (const PrintfFormat::Argument& argument : format.arguments()) {
    if (&argument != &format.arguments().front()) out += ',';
    const bool is_vector = argument.type.components > 1;
    if (is_vector) out += '[';
    for (uint32_t component = 0; component < argument.type.components; ++component) {
      if (component != 0) out += ',';
      AppendJson(out, Scalar(argument.type, words.subspan(argument.first_word), component));
    }
    if (is_vector) out += ']';
  }
  out += ']';
}

void AddIds(JsonFields& fields, const InvocationIds& ids) {
  fields.Add("thread", ids.thread).Add("global", ids.global).Add("workgroup", ids.workgroup);
  fields.Add("local", ids.local).Add("vertex", ids.vertex).Add("instance", ids.instance);
  if (ids.pixel) fields.Add("pixel", std::span(*ids.pixel).first<2>());
  fields.Add("primitive", ids.primitive).Add("invocation", ids.invocation);
}

}  // namespace shaderlog::cli
