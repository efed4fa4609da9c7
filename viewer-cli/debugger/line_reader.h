#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shaderlog::cli {

// Reads commands from stdin. On a terminal it has a prompt, editing, history and completion. There may be
// only one.
class LineReader {
 public:
  // Returns the words that may follow the start of a line. `word` is what is typed of the next so far.
  using Completer = std::function<std::vector<std::string>(std::string_view start, std::string_view word)>;

  explicit LineReader(Completer complete);
  LineReader(const LineReader&) = delete;
  ~LineReader();

  bool is_interactive() const { return is_interactive_; }
  // Returns nothing at the end of the input.
  std::optional<std::string> Read(const char* prompt) const;

 private:
  static char** Complete(const char* word, int start, int end);
  static char* NextMatch(const char* word, int state);

  Completer complete_;
  std::vector<std::string> matches_;
  bool is_interactive_;
};

}  // namespace shaderlog::cli
