#include "lib/expression/logpoint.h"

#include <algorithm>
#include <charconv>

#include "lib/base/text.h"

namespace shaderlog {
namespace {

constexpr std::string_view kForms = "write FILE:LINE, SHADER NAME or SHADER:%ID";

bool IsWordCharacter(char c) { return c == '_' || std::isalnum(static_cast<unsigned char>(c)) != 0; }

// Returns the length of the place. A path may hold spaces, so the place runs to the first ":14" or ":%14"
// that ends a word. Without one, it is the first word.
size_t PlaceLength(std::string_view text) {
  for (size_t colon = text.find(':'); colon != std::string_view::npos; colon = text.find(':', colon + 1)) {
    const size_t digits = colon + (text.substr(colon + 1).starts_with('%') ? 2 : 1);
    const size_t end = std::min(text.find_first_not_of("0123456789", digits), text.size());
    if (end > digits && (end == text.size() || text[end] == ' ' || text[end] == ',')) return end;
  }
  return std::min(text.find(' '), text.size());
}

// Returns the offset of the word "if", or the end.
size_t FindIf(std::string_view text) {
  for (size_t at = text.find("if"); at != std::string_view::npos; at = text.find("if", at + 1)) {
    const bool starts_word = at == 0 || text[at - 1] == ' ' || text[at - 1] == ',';
    if (starts_word && (at + 2 == text.size() || !IsWordCharacter(text[at + 2]))) return at;
  }
  return text.size();
}

// Splits at the commas that are outside brackets.
std::vector<std::string_view> SplitValues(std::string_view text) {
  std::vector<std::string_view> values;
  int depth = 0;
  size_t start = 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    const char c = at == text.size() ? ',' : text[at];
    depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
    if (c != ',' || (depth > 0 && at != text.size())) continue;
    if (const std::string_view value = Trim(text.substr(start, at - start)); !value.empty())
      values.push_back(value);
    start = at + 1;
  }
  return values;
}

Expression ParsePart(std::string_view part, std::string_view text) {
  try {
    return Expression::Parse(text);
  } catch (const SyntaxError& error) {
    Fail<UsageError>("in the {} '{}', {}", part, text, error.what());
  }
}

}  // namespace

Logpoint Logpoint::ParsePlace(std::string_view place) {
  if (place.empty()) Fail<UsageError>("the place is missing; {}", kForms);
  Logpoint logpoint{std::string(place)};
  const size_t colon = place.rfind(':');
  const bool is_part_of_name = colon != std::string_view::npos && colon != 0 && place[colon - 1] == ':';
  if (colon == std::string_view::npos || is_part_of_name) {
    logpoint.place = Place::kStores;
    logpoint.where = place;
    return logpoint;
  }
  std::string_view digits = place.substr(colon + 1);
  if (digits.starts_with('%')) {
    logpoint.place = Place::kResult;
    digits.remove_prefix(1);
  }
  logpoint.where = place.substr(0, colon);
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), logpoint.number);
  if (error != std::errc() || end != digits.end() || logpoint.number == 0 || colon == 0)
    Fail<UsageError>("'{}' isn't a place; {}", place, kForms);
  return logpoint;
}

Logpoint Logpoint::Parse(std::string_view text) {
  if (text.size() > kMaxBytes) Fail<UsageError>("a logpoint is over the limit of {} bytes", kMaxBytes);
  std::string line(Trim(text));
  std::ranges::replace_if(
      line, [](char c) { return c == '\t' || c == '\r' || c == '\n'; }, ' ');
  const size_t place_length = PlaceLength(line);
  Logpoint logpoint = ParsePlace(line.substr(0, place_length));
  logpoint.text = line;

  const std::string_view rest = std::string_view(line).substr(place_length);
  const size_t condition = FindIf(rest);
  for (const std::string_view value : SplitValues(rest.substr(0, condition)))
    logpoint.values.push_back({std::string(value), ParsePart("value", value)});
  if (condition != rest.size()) logpoint.condition = ParsePart("condition", Trim(rest.substr(condition + 2)));
  if (logpoint.place == Place::kStores && (logpoint.values.empty() || !logpoint.values.front().is_path()))
    Fail<UsageError>("'{}' needs a line or a variable; {}", logpoint.where, kForms);
  return logpoint;
}

void AddLogpoint(std::vector<std::string>& texts, std::string_view text) {
  std::string checked = Logpoint::Parse(text).text;
  if (std::ranges::count(texts, checked) != 0) return;
  if (texts.size() == Logpoint::kMaxCount)
    Fail<UsageError>("a run may have {} logpoints at one time", Logpoint::kMaxCount);
  texts.push_back(std::move(checked));
}

}  // namespace shaderlog
