#include "viewer-cli/dap/recorder.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "lib/base/text.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/debugger/record.h"

namespace shaderlog::cli::dap {
namespace {

// How long a program has between SIGTERM and SIGKILL. VS Code waits 2 s for a `disconnect`.
constexpr int kGraceMilliseconds = 1000;

// Returns the end for writing.
UniqueFd OpenPipe(UniqueFd& reader) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) FailErrno("create a pipe");
  reader = UniqueFd(ends[0]);
  fcntl(reader.get(), F_SETFL, O_NONBLOCK);
  return UniqueFd(ends[1]);
}

// Returns all that is in a pipe. At its end, it closes the pipe.
std::string ReadWaiting(UniqueFd& pipe) {
  if (!pipe) return {};
  std::string bytes(std::max(fcntl(pipe.get(), F_GETPIPE_SZ), 1), '\0');
  const ssize_t count = read(pipe.get(), bytes.data(), bytes.size());
  if (count == 0) pipe = UniqueFd();
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

// Returns the length of the text without a last character that may be incomplete.
size_t WholeCharacters(std::string_view text) {
  for (size_t back = 1; back <= std::min<size_t>(text.size(), 3); ++back) {
    const std::string_view last = text.substr(text.size() - back);
    if (static_cast<uint8_t>(last.front()) >= 0xC0 && Utf8Length(last) == 0) return text.size() - back;
  }
  return text.size();
}

// Runs in the forked process. Returns the run's id.
std::string RecordHere(const client::Endpoints& endpoints, const Configuration& configuration,
                       const SpawnOptions& streams) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGTERM);  // It passes the signal on to the program.
  std::signal(SIGINT, [](int) {});
  ConnectOrLaunch(endpoints);  // A daemon mustn't inherit the program's environment.
  if (chdir(configuration.folder.c_str()) != 0) FailErrno("enter", configuration.folder);
  for (const auto& [name, value] : configuration.environment) {
    if (value) {
      setenv(name.c_str(), value->c_str(), 1);
    } else {
      unsetenv(name.c_str());
    }
  }
  return RecordProgram(endpoints, configuration.program, configuration.filter, configuration.checks, streams)
      .back()
      .value;
}

}  // namespace

Recorder::Recorder(const client::Endpoints& endpoints, const Configuration& configuration) {
  const UniqueFd out = OpenPipe(streams_[0].pipe), errors = OpenPipe(streams_[1].pipe),
                 notices = OpenPipe(streams_[2].pipe), lifeline = OpenPipe(lifeline_);
  std::signal(SIGCHLD, SIG_DFL);  // The kernel discards exit statuses while SIGCHLD is ignored.
  pid_ = fork();
  if (pid_ < 0) FailErrno("start a process");
  if (pid_ != 0) return;

  for (Stream& stream : streams_) stream.pipe = UniqueFd();
  dup2(notices.get(), STDERR_FILENO);
  int status = EXIT_SUCCESS;
  std::string outcome;
  try {
    outcome = RecordHere(endpoints, configuration, {.stdout_fd = out.get(), .stderr_fd = errors.get()});
  } catch (const std::exception& error) {
    status = EXIT_FAILURE;
    outcome = error.what();
  }
  _exit(write(outcome_.fd(), outcome.data(), outcome.size()) < 0 ? EXIT_FAILURE : status);
}

Recorder::~Recorder() {
  if (pid_ == 0) return;
  for (Stream& stream : streams_) stream.pipe = UniqueFd();
  Signal(SIGTERM);
  pollfd end{lifeline_.get(), POLLIN};
  if (lifeline_) poll(&end, 1, kGraceMilliseconds);
  Signal(SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::vector<int> Recorder::descriptors() const {
  std::vector<int> descriptors;
  for (const Stream& stream : streams_) descriptors.push_back(stream.pipe.get());
  descriptors.push_back(lifeline_.get());
  std::erase(descriptors, -1);
  return descriptors;
}

void Recorder::Forward(Editor& editor) {
  ReadWaiting(lifeline_);  // First, so that no last words are missed.
  for (Stream& stream : streams_) {
    stream.unsent += ReadWaiting(stream.pipe);
    const size_t whole = is_finished() ? stream.unsent.size() : WholeCharacters(stream.unsent);
    editor.Print(stream.category, std::string_view(stream.unsent).substr(0, whole));
    stream.unsent.erase(0, whole);
  }
}

void Recorder::Interrupt() const {
  if (pid_ != 0) Signal(SIGINT);
}

// Just after the fork, the process has no group of its own yet.
void Recorder::Signal(int signal) const {
  if (kill(-pid_, signal) != 0) kill(pid_, signal);
}

FilterTerm Recorder::TakeRun() {
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  const std::string outcome = outcome_.Text();
  if (outcome.empty()) Fail("the process that records the program {}", DescribeExit(status));
  if (status != 0) Fail("{}", outcome);
  return {"run", outcome};
}

}  // namespace shaderlog::cli::dap
