#include "viewer-cli/render/output.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/file.h"
#include "base/text.h"

namespace shaderlog::cli {
namespace {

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
  try {
    WriteAll(fd_, text_);
  } catch (const SystemError& error) {
    if (error.code() == EPIPE) throw OutputClosed();
    throw SystemError(error.code(), "write the output");
  }
  text_.clear();
}

void Say(std::string_view text) {
  try {
    WriteAll(STDERR_FILENO, fmt::format("shaderlog: {}\n", Printable(text)));
  } catch (const SystemError&) {
    // There is nowhere left to report it.
  }
}

}  // namespace shaderlog::cli
