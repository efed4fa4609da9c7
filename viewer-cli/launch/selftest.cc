#include "viewer-cli/launch/selftest.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/process.h"
#include "lib/base/text.h"
#include "viewer-cli/common/installation.h"

namespace shaderlog::cli {
namespace {

// Captures one output stream of a program in memory. Unlike a pipe, it needs no reader while the program
// runs.
class CapturedStream {
 public:
  CapturedStream() : file_(memfd_create("transcript", MFD_CLOEXEC)) {
    if (!file_) FailErrno("create a memfd");
  }

  int fd() const { return file_.get(); }

  std::vector<std::string> Lines() const {
    const std::string text = ReadAt(file_, 0, FileSize(file_));
    std::vector<std::string> lines;
    for (const std::string_view line : Split(text, '\n')) {
      if (!line.empty()) lines.emplace_back(line);
    }
    return lines;
  }

 private:
  UniqueFd file_;
};

}  // namespace

std::vector<std::string> RunSelftest(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), InstalledPath("../libexec/shaderlog/selftest"));
  const CapturedStream output, errors;
  const pid_t child = Spawn(std::move(arguments), {.stdout_fd = output.fd(), .stderr_fd = errors.fd()});
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (status == 0) return output.Lines();
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) Fail("the probe program hung");
  // The program's own message comes last, after whatever the loader and drivers had to say.
  const std::vector<std::string> error_lines = errors.Lines();
  if (WIFEXITED(status) && !error_lines.empty()) throw Error(error_lines.back());
  Fail("the probe program {}", DescribeExit(status));
}

}  // namespace shaderlog::cli
