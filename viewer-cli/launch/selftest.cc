#include "viewer-cli/launch/selftest.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/process.h"
#include "lib/base/text.h"
#include "viewer-cli/client/places.h"

namespace shaderlog::cli {
namespace {

// Takes one of a program's streams. Unlike a pipe, it needs no reader while the program runs.
class Transcript {
 public:
  Transcript() : file_(memfd_create("transcript", MFD_CLOEXEC)) {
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
  const Transcript answers, complaints;
  const pid_t child = Spawn(std::move(arguments), {.stdout_fd = answers.fd(), .stderr_fd = complaints.fd()});
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (status == 0) return answers.Lines();
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) Fail("the probe program hung");
  // The program's own message comes last, after whatever the loader and drivers had to say.
  const std::vector<std::string> said = complaints.Lines();
  if (WIFEXITED(status) && !said.empty()) throw Error(said.back());
  Fail("the probe program {}", DescribeExit(status));
}

}  // namespace shaderlog::cli
