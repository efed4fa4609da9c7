#include "lib/manual/values.h"

#include <algorithm>

#include "lib/base/text.h"

namespace shaderlog::manual {
namespace {

bool IsKeyword(std::string_view word) {
  return !word.empty() && Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789-").empty();
}

std::string WithoutAsides(std::string_view text) {
  std::string kept;
  int depth = 0;
  for (const char c : text) {
    if (c == '(') ++depth;
    if (depth == 0) kept += c;
    if (c == ')') --depth;
  }
  return kept;
}

// Returns the words of the list that ends a help text, such as "text (the default), json or csv". Returns
// none if the text doesn't end in a list.
std::vector<std::string> ListedWords(std::string_view help) {
  std::string list = WithoutAsides(help);
  if (const size_t colon = list.rfind(": "); colon != std::string::npos) list.erase(0, colon + 1);
  if (const size_t last = list.rfind(" or "); last != std::string::npos) list.replace(last, 3, ",");
  std::vector<std::string> words;
  for (const std::string_view item : Split(list, ',')) {
    const std::string_view word = Trim(item, " .");
    if (word.empty()) continue;
    if (!IsKeyword(word)) return {};
    words.emplace_back(word);
  }
  if (words.size() < 2) words.clear();
  return words;
}

std::vector<std::string> WordsFor(std::string_view placeholder, const Parameter& parameter,
                                  const Command& command) {
  if (parameter.value == placeholder) return ListedWords(parameter.help);
  const auto definition = std::ranges::find(command.options, placeholder, &Parameter::value);
  return definition == command.options.end() ? std::vector<std::string>() : ListedWords(definition->help);
}

}  // namespace

Values ValuesOf(const Parameter& parameter, const Command& command) {
  Values values;
  for (const std::string_view part : Split(parameter.value, '|')) {
    if (IsKeyword(part)) {
      values.words.emplace_back(part);
    } else if (part == "DIR") {
      values.paths = Values::Paths::kFolders;
    } else if (part == "PATH" || part == "FILE" || part.starts_with("FILE.")) {
      values.paths = Values::Paths::kFiles;
    } else {
      const std::vector<std::string> words = WordsFor(part, parameter, command);
      values.words.insert(values.words.end(), words.begin(), words.end());
    }
  }
  return values;
}

}  // namespace shaderlog::manual
