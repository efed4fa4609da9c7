#include "lib/filter/suppressions.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/filter/names.h"
#include "lib/filter/selection.h"

namespace shaderlog {
namespace {

constexpr std::string_view kAnything = "*";
constexpr size_t kMinHashDigits = 8;

std::vector<std::string> FieldsOf(std::string_view line) {
  if (line.find('\0') != std::string_view::npos)
    Fail<UsageError>("it has a NUL byte; save the file as UTF-8");
  if (Trim(line).find('\r') != std::string_view::npos)
    Fail<UsageError>("it has a lone CR; end lines with LF or CRLF");
  std::istringstream in{std::string(line)};
  std::vector<std::string> fields;
  while (!(in >> std::ws).eof() && in.peek() != '#') {
    if (!(in >> std::quoted(fields.emplace_back()))) Fail<UsageError>("a quotation mark isn't closed");
    if (fields.back().empty()) Fail<UsageError>("a field is empty; write * for anything");
  }
  return fields;
}

std::string AsField(const std::string& text) {
  if (text.find_first_of(" \t\v\f\"#") == std::string::npos) return text;
  std::ostringstream out;
  out << std::quoted(text);
  return out.str();
}

// Returns a glob that matches `text`, and is safe to print.
std::string AsGlob(std::string_view text) {
  std::string glob;
  for (size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = std::max<size_t>(Utf8Length(text), 1);
    const std::string_view character = text.substr(0, length);
    if (Printable(character) != character) {
      glob += '*';
    } else {
      glob += character.find_first_of("*?[]\\") == std::string_view::npos ? character : "?";
    }
  }
  return glob;
}

// Returns a site's message, with a * for each value.
std::string PatternOf(const Site& site) {
  std::string text;
  for (const auto& argument : site.format.arguments()) text += argument.text_before + "*";
  return text + std::string(site.format.text_after());
}

// Returns a glob for the text ahead of a site's first value. It leaves out ids, which a recompile changes.
std::string OpeningOf(const Site& site) {
  const std::string pattern = PatternOf(site);
  std::string opening;
  for (const std::string_view part : Split(std::string_view(pattern).substr(0, pattern.find('*')), '%')) {
    const size_t digits = opening.empty() ? 0 : std::min(part.find_first_not_of("0123456789"), part.size());
    opening += AsGlob(part.substr(digits)) + "*";
  }
  return opening;
}

std::optional<Check> CheckOfField(std::string_view field) try {
  return field == kAnything ? std::nullopt : std::optional(kCheckNames.Parse(field));
} catch (const UsageError& error) {
  Fail<UsageError>("{}, or * for any", error.what());
}

SitePattern LinesOf(const std::string& place) {
  const size_t colon = place.rfind(':');
  const bool has_lines = colon != std::string::npos && colon + 1 < place.size() &&
                         place.find_first_not_of("0123456789.-", colon + 1) == std::string::npos;
  if (!has_lines) return {place};
  const std::string lines = Join(Split(std::string_view(place).substr(colon), '-'), "..");
  return Filter::Parse(std::array{FilterTerm{"site", place.substr(0, colon) + lines}}).sites.front();
}

// Returns whether the pattern's file is a glob for the end of the site's path, and its lines match. A glob
// needs a dot or a slash for that, so that "*read*", which is for messages, doesn't match thread.comp.
bool GlobNamesSite(const SitePattern& pattern, const Site& site) {
  if (pattern.file.find_first_of("./") == std::string::npos || !pattern.numbers.Contains(site.source.line))
    return false;
  std::string path = "/" + site.source.file;
  std::ranges::replace(path, '\\', '/');
  return MatchesName("*/" + pattern.file, path);
}

// Returns whether a glob matches the site's message, or its first two or more words.
bool MatchesMessage(const std::string& glob, const Site& site) {
  const std::string message = PatternOf(site);
  return MatchesName(glob, message) ||
         (glob.find(' ') != std::string::npos && MatchesName(glob + "[ ,:]*", message));
}

}  // namespace

Suppression::Suppression(std::optional<Check> check, std::string shader, std::string place)
    : check_(check), shader_(std::move(shader)), place_(std::move(place)), lines_(LinesOf(place_)) {}

Suppression Suppression::Parse(std::string_view line) {
  const std::vector<std::string> fields = FieldsOf(line);
  if (fields.size() != 3) {
    Fail<UsageError>(
        "it has {}, and needs three, as in 'nan blur blur.comp:14'; one that has a space goes "
        "in double quotes, and a comment starts with #",
        Counted(fields.size(), "field"));
  }
  return {CheckOfField(fields[0]), fields[1], fields[2]};
}

Suppression Suppression::For(const Site& site, const Shader& shader, std::string_view pipeline) {
  const std::string_view file = FileName(site.source.file);
  const bool has_line = site.source.line != 0 && PathsMatch(file, file) && Printable(file) == file;
  std::string name = AsGlob(WithoutDawnPrefix(shader.name.empty() ? pipeline : shader.name));
  if (name.empty()) name = has_line || !shader.has_module() ? kAnything : shader.HashText();
  return {site.check(), name, has_line ? fmt::format("{}:{}", file, site.source.line) : OpeningOf(site)};
}

bool Suppression::Matches(const Site& site, const Shader& shader, std::string_view pipeline) const {
  if (!site.check() || (check_ && check_ != site.check())) return false;
  const bool names_shader = shader_ == kAnything || MatchesName(shader_, shader.name) ||
                            MatchesName(shader_, pipeline) ||
                            (shader_.size() >= kMinHashDigits && NamesShader(shader_, shader));
  return names_shader &&
         (NamesSite(lines_, site) || GlobNamesSite(lines_, site) || MatchesMessage(place_, site));
}

std::string Suppression::Text() const {
  return fmt::format("{} {} {}", check_ ? kCheckNames[*check_] : kAnything, AsField(shader_),
                     AsField(place_));
}

std::vector<Suppression> ParseSuppressions(std::string_view text) {
  std::vector<Suppression> suppressions;
  size_t number = 0;
  for (const std::string_view line : Split(text, '\n')) {
    ++number;
    try {
      if (!FieldsOf(line).empty()) suppressions.emplace_back(Suppression::Parse(line)).line = number;
    } catch (const UsageError& error) {
      Fail<UsageError>("line {}: {}", number, error.what());
    }
  }
  return suppressions;
}

std::string SuppressionsText(std::span<const Suppression> suppressions) {
  std::string text;
  for (const Suppression& suppression : suppressions) text += suppression.Text() + "\n";
  if (text.size() > kMaxSuppressionBytes)
    Fail<UsageError>("the entries take over {} KiB, without comments", kMaxSuppressionBytes >> 10);
  return text;
}

}  // namespace shaderlog
