// Where text goes: data through an Output, and notices through PrintNotice.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/base/error.h"

namespace shaderlog::cli {

// The reader has gone, which ends a command quietly.
class OutputClosed : public Error {
 public:
  OutputClosed() : Error("the output was closed") {}
};

// A buffer in front of a descriptor. Callers flush between lines, so that two streams to one terminal don't
// cut each other's lines. What isn't flushed is dropped.
class Output {
 public:
  enum class Kind : uint8_t { kFile, kTerminal, kPipe, kSocket };

  explicit Output(int fd);

  std::string& text() { return text_; }
  void Flush();
  void FlushIfFull() {
    if (text_.size() >= kFullBytes) Flush();
  }

  // Whether it is a terminal, and the user hasn't asked for no colour.
  bool has_colour() const { return has_colour_; }
  Kind kind() const { return kind_; }

 private:
  static constexpr size_t kFullBytes = 64 << 10;

  int fd_;
  Kind kind_;
  bool has_colour_;
  std::string text_;
};

// Writes "shaderlog: TEXT" to stderr as one inert line. A stderr that can't be written is no error.
void PrintNotice(std::string_view text);

// If stderr is a terminal, shows a short line there that the next PrintNotice or Flush erases.
void ShowUntilNextOutput(std::string_view text);
void EraseShownLine();

}  // namespace shaderlog::cli
