#include "tests/daemon/daemon_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/time.h"
#include "lib/base/units.h"

namespace shaderlog::daemon {

namespace fs = std::filesystem;

TempFolder::TempFolder() : path_(fs::temp_directory_path() / "shaderlogd-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) FailErrno("create", path_);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Child::Child(const std::function<void()>& work) : pid_(fork()) {
  if (pid_ < 0) FailErrno("fork");
  if (pid_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    work();
  } catch (const std::exception&) {
    _exit(1);
  }
  _exit(0);
}

Child::~Child() {
  if (pid_ != 0) Signal(SIGKILL);
}

int Child::Wait() {
  int status = 0;
  waitpid(pid_, &status, 0);
  pid_ = 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int Child::Signal(int signal) {
  if (pid_ == 0) return -1;
  kill(pid_, signal);
  return Wait();
}

void Child::Suspend() const {
  kill(pid_, SIGSTOP);
  siginfo_t info{};
  waitid(P_PID, pid_, &info, WSTOPPED);
}

void Child::Resume() const { kill(pid_, SIGCONT); }

bool Child::HasExited() const {
  siginfo_t info{};
  return pid_ == 0 || (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0);
}

void ExecDaemon(const std::vector<std::string>& arguments, const std::string& log) {
  setenv("SHADERLOG_CONFIG", "/dev/null", 1);  // Not the user's own.
  const UniqueFd output = OpenFile(log, O_WRONLY | O_CREAT | O_APPEND);
  dup2(output.get(), STDOUT_FILENO);
  dup2(output.get(), STDERR_FILENO);
  std::vector<const char*> argv = {SHADERLOGD};
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  argv.push_back(nullptr);
  execv(SHADERLOGD, const_cast<char* const*>(argv.data()));
  FailErrno("run", SHADERLOGD);
}

bool Eventually(const std::function<bool()>& condition) {
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

uint64_t BytesUnder(const std::string& folder) {
  uint64_t bytes = 0;
  for (const std::string& path : FilesUnder(folder, "")) {
    std::error_code gone;
    const uint64_t size = fs::file_size(path, gone);
    if (!gone) bytes += size;
  }
  return bytes;
}

std::vector<std::string> FilesUnder(const std::string& folder, const std::string& ending) {
  std::vector<std::string> paths;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() && entry.path().string().ends_with(ending)) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

std::string Contents(const std::string& path) { return ReadFile(path, kGiB); }

void Overwrite(const std::string& path, uint64_t offset, const std::string& bytes) {
  WriteAt(OpenFile(path, O_WRONLY | O_CREAT), offset, bytes);
}

}  // namespace shaderlog::daemon
