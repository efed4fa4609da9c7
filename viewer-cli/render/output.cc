#include "viewer-cli/render/output.h"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "lib/base/columns.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "viewer-cli/render/pager.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";

std::atomic<bool> line_is_shown = false;

void WriteToStderr(std::string_view text) {
  try {
    WriteAll(Pager::Redirect(STDERR_FILENO), text);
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

std::optional<size_t> Output::width() const { return TerminalWidth(fd_); }

void Output::Flush() {
  Write(text_);
  text_.clear();
}

void Output::Write(std::string_view bytes) const {
  if (kind_ == Kind::kTerminal) EraseShownLine();
  if (bytes.empty()) return;
  const int fd = Pager::Redirect(fd_);
  try {
    WriteAll(fd, bytes);
  } catch (const SystemError& error) {
    if (error.code() == EPIPE) throw OutputClosed();
    throw SystemError(error.code(), "write the output");
  }
}

void PrintNotice(std::string_view text) {
  EraseShownLine();
  const bool has_colour = Output(STDERR_FILENO).has_colour();
  WriteToStderr(fmt::format("{}shaderlog: {}{}\n", has_colour ? kNoticeColour : "", Printable(text),
                            has_colour ? kNormal : ""));
}

void ShowUntilNextOutput(std::string_view text) {
  if (isatty(STDERR_FILENO) == 0 || GetEnv("TERM") == "dumb" || Pager::IsShowing()) return;
  line_is_shown = true;
  WriteToStderr(fmt::format("{}shaderlog: {}\r", kEraseLine, text));
}

void EraseShownLine() {
  if (line_is_shown.exchange(false)) WriteToStderr(kEraseLine);
}

}  // namespace shaderlog::cli
