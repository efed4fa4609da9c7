#include "daemon/common/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <optional>

#include "lib/base/mutex.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

namespace shaderlog::daemon {
namespace {

constexpr const char* kLoggerName = "shaderlogd";
constexpr size_t kMaxLogFileBytes = 256 * kKiB;
constexpr size_t kOldLogFiles = 2;

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                               spdlog::level::err};
  return kLevels[static_cast<size_t>(level)];
}

bool IsStderr(const std::string& path) {
  struct stat named {};
  struct stat ours {};
  return stat(path.c_str(), &named) == 0 && fstat(STDERR_FILENO, &ours) == 0 && named.st_dev == ours.st_dev &&
         named.st_ino == ours.st_ino;
}

class DaemonLog {
 public:
  static DaemonLog& Get() {
    static DaemonLog log;
    return log;
  }

  void SetLevel(LogLevel level) EXCLUDES(mutex_) {
    const MutexLock lock(mutex_);
    level_ = level;
  }

  void Rotate(const std::string& path) EXCLUDES(mutex_) {
    const MutexLock lock(mutex_);
    if (path_ != path && !IsStderr(path)) return;
    path_ = path;
    file_.reset();
  }

  void Write(LogLevel level, std::string_view text) EXCLUDES(mutex_) {
    const MutexLock lock(mutex_);
    if (level < level_) return;
    const std::string line = Printable(text);
    if (!path_.empty()) {
      if (WriteToFile(level, line)) return;
      // A sink that failed to rotate has no open file, and can't be used again. The next line makes another.
      file_.reset();
    }
    stderr_.log(ToSpdlog(level), spdlog::string_view_t(line));
  }

 private:
  DaemonLog() { stderr_.set_level(spdlog::level::trace); }

  // Returns false if the file can't be opened, rotated or written.
  bool WriteToFile(LogLevel level, const std::string& line) REQUIRES(mutex_) {
    try {
      if (!file_) OpenSink();
    } catch (const spdlog::spdlog_ex&) {
      return false;
    }
    bool is_written = true;
    file_->set_error_handler([&](const std::string&) { is_written = false; });
    file_->log(ToSpdlog(level), spdlog::string_view_t(line));
    return is_written;
  }

  void OpenSink() REQUIRES(mutex_) {
    // What bypasses the log, such as the reason for a crash, belongs in the newest file too.
    spdlog::file_event_handlers handlers;
    handlers.after_open = [](const std::string&, std::FILE* file) { dup2(fileno(file), STDERR_FILENO); };
    file_.emplace(kLoggerName,
                  std::make_shared<spdlog::sinks::rotating_file_sink_st>(
                      path_, kMaxLogFileBytes, kOldLogFiles, /*rotate_on_open=*/false, handlers));
    file_->set_level(spdlog::level::trace);
    file_->flush_on(spdlog::level::trace);
  }

  Mutex mutex_;
  LogLevel level_ GUARDED_BY(mutex_) = LogLevel::kInfo;
  spdlog::logger stderr_ GUARDED_BY(mutex_){kLoggerName, std::make_shared<spdlog::sinks::stderr_sink_st>()};
  std::string path_ GUARDED_BY(mutex_);  // Empty unless the log rotates.
  std::optional<spdlog::logger> file_ GUARDED_BY(mutex_);
};

}  // namespace

void SetLogLevel(LogLevel level) { DaemonLog::Get().SetLevel(level); }

void RotateLogIfAt(const std::string& path) { DaemonLog::Get().Rotate(path); }

void WriteLog(LogLevel level, std::string_view text) { DaemonLog::Get().Write(level, text); }

}  // namespace shaderlog::daemon
