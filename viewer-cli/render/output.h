// Where text goes: data through an Output, and notices through PrintNotice.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lib/base/error.h"

namespace shaderlog::cli {

// Thrown when the reader of the output has gone. It ends a command quietly.
class OutputClosed : public Error {
 public:
  OutputClosed() : Error("the output was closed") {}
};

// Buffers the text for one descriptor, which it doesn't own. Callers flush only between lines, so that two
// streams on one terminal don't split each other's lines. Text that is never flushed is dropped. Not
// thread-safe.
class Output {
 public:
  enum class Kind : uint8_t { kFile, kTerminal, kPipe, kSocket };

  explicit Output(int fd);

  std::string& text() { return text_; }
  void Flush();
  // Writes bytes at once, without copying them. They go ahead of any text that is yet to be flushed.
  void Write(std::string_view bytes) const;
  void FlushIfFull() {
    if (text_.size() >= kFullBytes) Flush();
  }

  // Whether it is a terminal, and the user hasn't asked for no colour.
  bool has_colour() const { return has_colour_; }
  Kind kind() const { return kind_; }
  // The number of columns, if it is a terminal that knows it.
  std::optional<size_t> width() const;

 private:
  static constexpr size_t kFullBytes = 64 << 10;

  int fd_;
  Kind kind_;
  bool has_colour_;
  std::string text_;
};

// Writes "shaderlog: TEXT" to stderr as one line, with control characters escaped, and on a terminal in a
// colour of its own. It ignores a failure to write. Any thread may call this and the two functions below.
void PrintNotice(std::string_view text);

// If stderr is a terminal, shows a short status line there. The next PrintNotice or Output::Flush erases it.
void ShowUntilNextOutput(std::string_view text);
void EraseShownLine();

}  // namespace shaderlog::cli
