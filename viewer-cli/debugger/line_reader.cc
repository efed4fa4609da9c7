#include "viewer-cli/debugger/line_reader.h"

#include <editline/readline.h>
#include <unistd.h>

#include <clocale>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <memory>

#include "lib/base/text.h"

namespace shaderlog::cli {
namespace {

LineReader* the_reader = nullptr;  // libedit's callbacks take no context.

}  // namespace

LineReader::LineReader(Completer complete)
    : complete_(std::move(complete)),
      is_interactive_(isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0) {
  if (!is_interactive_) return;
  the_reader = this;
  std::setlocale(LC_CTYPE, "");
  rl_readline_name = "shaderlog";
  rl_basic_word_break_characters = " \t()+-*/<>=!&|,[";
  rl_attempted_completion_function = Complete;
}

LineReader::~LineReader() { the_reader = nullptr; }

std::optional<std::string> LineReader::Read(const char* prompt) const {
  if (!is_interactive_) {
    std::string line;
    return std::getline(std::cin, line) ? std::optional(line) : std::nullopt;
  }
  const std::unique_ptr<char, decltype(&std::free)> line(readline(prompt), std::free);
  if (!line) return std::nullopt;
  if (!Trim(line.get()).empty()) add_history(line.get());
  return line.get();
}

char** LineReader::Complete(const char* word, int start, int /*end*/) {
  rl_attempted_completion_over = 1;  // Never file names.
  rl_completion_append_character = '\0';
  the_reader->matches_ = the_reader->complete_({rl_line_buffer, static_cast<size_t>(start)}, word);
  std::erase_if(the_reader->matches_, [&](const std::string& match) {
    return !match.starts_with(word) || match != Printable(match);
  });
  return rl_completion_matches(word, NextMatch);
}

char* LineReader::NextMatch(const char* /*word*/, int state) {
  const auto index = static_cast<size_t>(state);
  return index < the_reader->matches_.size() ? strdup(the_reader->matches_[index].c_str()) : nullptr;
}

}  // namespace shaderlog::cli
