#include "viewer-cli/render/output.h"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "lib/base/file.h"
#include "lib/base/text.h"

namespace shaderlog::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";

std::atomic<bool> line_is_shown = false;

void WriteToStderr(std::string_view text) {
  try {
    WriteAll(STDERR_FILENO, text);
  } catch (const SystemError&) {
    // There is nowhere left to report it.
  }
}

Output::Kind KindOf(int fd) {
  if (isatty(fd) != 0) return Output::Kind::kTerminal;
  struct stat status {};
  fstat(fd, &status);
  if (S_ISFIFO(status.st_mode)) return Output::Kind::kPipe;
  return S_ISSOCK(status.st_mode) ? Output::Kind::kSocket : Output::Kind::kFile;
}

}  // namespace

Output::Output(int fd)
    : fd_(fd),
      kind_(KindOf(fd)),
      has_colour_(kind_ == Kind::kTerminal && !GetEnv("NO_COLOR") && GetEnv("TERM") != "dumb") {}

void Output::Flush() {
  Write(text_);
  text_.clear();
}

void Output::Write(std::string_view bytes) const {
  if (kind_ == Kind::kTerminal) EraseShownLine();
  try {
    WriteAll(fd_, bytes);
  } catch (const SystemError& error) {
    if (error.code() == EPIPE) throw OutputClosed();
    throw SystemError(error.code(), "write the output");
  }
}

void PrintNotice(std::string_view text) {
  EraseShownLine();
  WriteToStderr(fmt::format("shaderlog: {}\n", Printable(text)));
}

void ShowUntilNextOutput(std::string_view text) {
  if (isatty(STDERR_FILENO) == 0 || GetEnv("TERM") == "dumb") return;
  line_is_shown = true;
  WriteToStderr(fmt::format("{}shaderlog: {}\r", kEraseLine, text));
}

void EraseShownLine() {
  if (line_is_shown.exchange(false)) WriteToStderr(kEraseLine);
}

}  // namespace shaderlog::cli
