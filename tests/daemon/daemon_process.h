// A real shaderlogd, with a socket and a store of its own.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace shaderlog::daemon {

// A new folder, which the destructor removes with all its contents.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

// A child process, which the destructor kills if it is still running.
class Child {
 public:
  // Forks. The child exits with 0 when `work` returns, and with 1 if it throws.
  explicit Child(const std::function<void()>& work);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // Both return the exit status, or 128 plus the fatal signal.
  int Wait();
  int Signal(int signal);
  // Returns once the child has stopped.
  void Suspend() const;
  void Resume() const;
  bool HasExited() const;
  pid_t pid() const { return pid_; }

 private:
  pid_t pid_;
};

// Becomes shaderlogd, whose output is appended to `log`.
void ExecDaemon(const std::vector<std::string>& arguments, const std::string& log);

// Whether `condition` came true within a time that only a hang would exceed.
bool Eventually(const std::function<bool()>& condition);

// The total size of all files under a folder.
uint64_t BytesUnder(const std::string& folder);
// The files under a folder whose names end so, in order of name.
std::vector<std::string> FilesUnder(const std::string& folder, const std::string& ending);
std::string Contents(const std::string& path);
void Overwrite(const std::string& path, uint64_t offset, const std::string& bytes);

}  // namespace shaderlog::daemon
