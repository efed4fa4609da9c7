#include "lib/config/launch_report.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/ipc/signals.h"

namespace shaderlog {
namespace {

// A writer that can't append sets this bit of the file's mode, which takes no descriptor and no disk space.
constexpr mode_t kEntryMissing = S_IXUSR;

constexpr std::string_view kReportPrefix = "shaderlog-launch-";

using PathBuffer = std::array<char, PATH_MAX>;

// Read once, since the program may change its environment later. Empty if there is no report.
const PathBuffer& ReportPath() {
  static const PathBuffer path = [] {
    PathBuffer copy{};
    if (const char* value = std::getenv(kLaunchReportVariable))
      std::string_view(value).copy(copy.data(), copy.size() - 1);
    return copy;
  }();
  return path;
}

// Builds a line of tab-separated fields. It cuts short whatever doesn't fit.
class ReportLine {
 public:
  void AddField(std::string_view text) {
    for (const char c : text.substr(0, kMaxFieldBytes)) bytes_[size_++] = c == '\t' || c == '\n' ? ' ' : c;
    bytes_[size_++] = '\t';
  }

  std::string_view Finish() {
    bytes_[size_ - 1] = '\n';
    return {bytes_.data(), size_};
  }

  static constexpr size_t kFields = 4;

 private:
  static constexpr size_t kMaxFieldBytes = 1023;

  std::array<char, (kMaxFieldBytes + 1) * kFields> bytes_{};
  size_t size_ = 0;
};

// One write keeps the lines of several processes apart.
bool AppendLine(const char* path, std::string_view line) {
  const UniqueFd file(open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK));
  return file && WriteWithoutSignal(file.get(), line);
}

// Removes the reports of launches that were killed. A living launch holds a lock on its own.
void RemoveAbandonedReports(const char* folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder), closedir);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    if (!std::string_view(entry->d_name).starts_with(kReportPrefix)) continue;
    const UniqueFd file(
        openat(dirfd(listing.get()), entry->d_name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    if (file && flock(file.get(), LOCK_EX | LOCK_NB) == 0) unlinkat(dirfd(listing.get()), entry->d_name, 0);
  }
}

}  // namespace

void ReportToLaunch(LaunchEvent event, std::string_view run_uuid, std::string_view reason) noexcept {
  const char* path = ReportPath().data();
  if (*path == '\0') return;
  std::array<char, 128> process{};
  std::snprintf(process.data(), process.size(), "process %d (%.100s)", getpid(),
                program_invocation_short_name);
  const auto letter = static_cast<char>(event);
  ReportLine line;
  line.AddField({&letter, 1});
  line.AddField(process.data());
  line.AddField(run_uuid);
  line.AddField(reason);
  if (AppendLine(path, line.Finish())) return;
  // The other events only improve an explanation.
  if (event == LaunchEvent::kRunBegan || event == LaunchEvent::kUncaptured)
    chmod(path, S_IRUSR | S_IWUSR | kEntryMissing);
}

LaunchReportFile::LaunchReportFile(const std::string& socket) {
  const std::string beside_socket = socket.substr(0, socket.rfind('/') + 1) + ".";
  const std::string temporary = GetEnv("TMPDIR").value_or("/tmp");
  if (!CreateIn(beside_socket) && !CreateIn(temporary)) FailErrno("create a file in", temporary);
}

LaunchReportFile::~LaunchReportFile() { unlink(path_.c_str()); }

bool LaunchReportFile::CreateIn(const std::string& folder) {
  PathBuffer absolute{};  // The program may change its working folder.
  if (realpath(folder.c_str(), absolute.data()) == nullptr) return false;
  RemoveAbandonedReports(absolute.data());
  // Until it is locked, another launch may take the new file for abandoned.
  do {
    path_ = fmt::format("{}/{}XXXXXX", absolute.data(), kReportPrefix);
    file_ = UniqueFd(mkostemp(path_.data(), O_CLOEXEC));
    if (!file_) return false;
    TEMP_FAILURE_RETRY(flock(file_.get(), LOCK_EX));
  } while (access(path_.c_str(), F_OK) != 0);
  return true;
}

LaunchReport LaunchReportFile::Read() const {
  struct stat status {};
  if (fstat(file_.get(), &status) != 0) FailErrno("read", path_);
  LaunchReport report{.is_whole = status.st_nlink != 0 && (status.st_mode & kEntryMissing) == 0};
  const std::string text = ReadAt(file_, 0, status.st_size);
  for (const std::string_view line : Split(text, '\n')) {
    const std::vector<std::string_view> fields = Split(line, '\t');
    if (fields.size() < ReportLine::kFields || fields[0].size() != 1) continue;
    report.entries.push_back({static_cast<LaunchEvent>(fields[0][0]), std::string(fields[1]),
                              std::string(fields[2]), std::string(fields[3])});
  }
  return report;
}

}  // namespace shaderlog
