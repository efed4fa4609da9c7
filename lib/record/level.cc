#include "lib/record/level.h"

#include <charconv>

namespace shaderlog {
namespace {

constexpr std::string_view kPanic = "[Rust panicked";

// Returns the word of a leading "word:" or "[word]", or an empty string.
std::string_view LeadingTag(std::string_view message) {
  const bool bracketed = message.starts_with('[');
  if (bracketed) message.remove_prefix(1);
  const size_t end = message.find(bracketed ? ']' : ':');
  return end == std::string_view::npos ? "" : message.substr(0, end);
}

std::optional<Level> TaggedLevel(std::string_view message) {
  const std::string tag = Lowercase(LeadingTag(message));
  if (tag == "warning") return Level::kWarn;
  if (std::ranges::count(kLevelNames.names, tag) == 0) return std::nullopt;
  return kLevelNames.Parse(tag);
}

}  // namespace

Level LevelOfMessage(std::string_view message) {
  message = Trim(message);
  return message.starts_with(kPanic) ? Level::kFatal : TaggedLevel(message).value_or(Level::kInfo);
}

std::optional<std::string_view> LeadIn(std::string_view message) {
  if (!message.ends_with(" >>") || !TaggedLevel(message)) return std::nullopt;
  return message.substr(0, message.size() - 2);
}

std::optional<SourceLine> PanicLocation(std::string_view message) {
  const std::string opening = std::string(kPanic) + " at ";
  message = Trim(message);
  if (!message.starts_with(opening)) return std::nullopt;

  // "FILE:LINE:COLUMN]", where FILE may hold colons and brackets.
  std::string_view place = message.substr(0, message.find('\n')).substr(opening.size());
  place = place.substr(0, place.rfind(']'));
  place = place.substr(0, place.rfind(':'));
  const size_t colon = place.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  SourceLine location{std::string(place.substr(0, colon))};
  if (std::from_chars(place.begin() + colon + 1, place.end(), location.line).ec != std::errc()) {
    return std::nullopt;
  }
  return location;
}

}  // namespace shaderlog
