#include "viewer-cli/render/pager.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "lib/base/assert.h"
#include "lib/base/process.h"
#include "lib/base/text.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

constexpr std::string_view kDefaultPager = "if command -v less >/dev/null; then less; else cat; fi";

// Runs the command $1. The shell outlasts Ctrl-C, which is for the pager to interpret. If the command can't
// be run, the shell says why and the output is shown unpaged. less must pass colours on (R), and by default
// quits if the output fits the screen (F) and leaves it there (X).
constexpr std::string_view kPagerScript = R"(trap : INT QUIT
export LESS="R${LESS-FX}"
command eval "$1"
status=$?
case $status in 126 | 127) exec cat ;; esac
exit $status)";

constexpr std::array kFatalSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

std::atomic<Pager*> the_pager = nullptr;

std::optional<std::string> ChoosePager() {
  if (isatty(STDOUT_FILENO) == 0 || GetEnv("TERM") == "dumb") return std::nullopt;
  for (const char* name : {"SHADERLOG_PAGER", "PAGER"}) {
    // An empty value means no pager, so GetEnv won't do.
    if (const char* value = std::getenv(name))
      return Trim(value).empty() || Trim(value) == "cat" ? std::nullopt : std::optional<std::string>(value);
  }
  return std::string(kDefaultPager);
}

// Leaves alone the signals that this process was started to ignore.
void HandleFatalSignals(void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  sigfillset(&action.sa_mask);
  for (const int signal : kFatalSignals) {
    struct sigaction before {};
    sigaction(signal, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
}

}  // namespace

Pager::Pager() : command_(ChoosePager()) {
  SHADERLOG_ASSERT(the_pager == nullptr);
  if (command_) the_pager = this;
}

Pager::~Pager() {
  if (pid_ == 0) {
    the_pager = nullptr;
    return;
  }
  // The command has done its work, so a signal mustn't change its exit status.
  HandleFatalSignals([](int) {});
  the_pager = nullptr;
  const int status = Finish();
  HandleFatalSignals(SIG_DFL);
  constexpr int kKilledBySignal = 128;
  if (WIFEXITED(status) && WEXITSTATUS(status) != 0 && WEXITSTATUS(status) < kKilledBySignal)
    PrintNotice(
        fmt::format("the pager '{}' {}; --no-pager does without it", *command_, DescribeExit(status)));
}

int Pager::Redirect(int fd) {
  Pager* pager = the_pager;
  if (pager == nullptr) return fd;
  if (fd == STDERR_FILENO && pager->held_notices_) return pager->held_notices_.get();
  if (fd != STDOUT_FILENO) return fd;
  if (pager->pid_ == 0) pager->Start();
  return pager->input_;
}

bool Pager::IsShowing() {
  const Pager* pager = the_pager;
  return pager != nullptr && pager->pid_ != 0;
}

void Pager::Start() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw SystemError(errno, "make a pipe for the pager");
  const UniqueFd reading_end(ends[0]);
  input_ = ends[1];
  pid_ = Spawn({"/bin/sh", "-c", std::string(kPagerScript), "shaderlog", *command_},
               {.stdin_fd = reading_end.get()});
  if (isatty(STDERR_FILENO) != 0) held_notices_ = UniqueFd(memfd_create("notices", MFD_CLOEXEC));
  HandleFatalSignals(OnFatalSignal);
}

int Pager::Finish() const {
  close(input_);
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
  std::array<char, 4096> text;
  for (off_t done = 0;;) {
    const ssize_t size = pread(held_notices_.get(), text.data(), text.size(), done);
    const ssize_t written = size > 0 ? write(STDERR_FILENO, text.data(), size) : 0;
    if (written <= 0) return status;
    done += written;
  }
}

// Ending at once would leave the pager and the user's shell to fight over the terminal.
void Pager::OnFatalSignal(int signal) {
  constexpr std::string_view kCutShort = "shaderlog: interrupted, so the output is incomplete\n";
  the_pager.load()->Finish();
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kCutShort.data(), kCutShort.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace shaderlog::cli
