// The launch report: a private file through which the processes under `shaderlog run` tell it, without a
// daemon, which runs they began and what they couldn't capture.
//
// `run` names the file in the environment. Each entry is one line, and its writer opens the file just for it.
// So an entry needs no inherited descriptor, and is safe from its writer's death.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/file.h"

namespace shaderlog {

constexpr const char* kLaunchReportVariable = "SHADERLOG_LAUNCH_REPORT";

// The values are written to the file. Readers skip the kinds that they don't know.
enum class LaunchEvent : char {
  kLayerLoaded = 'L',
  kRunBegan = 'B',
  kDisconnected = 'D',  // The run can't reach the daemon.
  kConnected = 'C',     // It has reached the daemon after all.
  kUncaptured = 'U',
  kJudgedApart = 'J',  // A nested `run` has a --fail-on of its own.
  kSlowCompile = 'S',  // The reason is a message to show at once.
};

// Appends an entry to the report that the environment names, if it names one. This never waits for `run`,
// allocates nothing and raises no signal. `run_uuid` is empty for an event that belongs to no run.
void ReportToLaunch(LaunchEvent event, std::string_view run_uuid = {}, std::string_view reason = {}) noexcept;

struct LaunchReport {
  struct Entry {
    LaunchEvent event{};
    std::string process;  // As in "process 12 (app)".
    std::string run_uuid;
    std::string reason;
  };

  bool Has(LaunchEvent event) const { return std::ranges::count(entries, event, &Entry::event) != 0; }

  std::vector<Entry> entries;
  bool is_whole = true;  // False if an entry couldn't be written, or the file was removed.
};

// Owns the file of one launch, and removes it when destroyed. If its process is killed, the next launch does.
class LaunchReportFile {
 public:
  // Creates it beside the daemon's socket, which a sandboxed program must be able to reach anyway. Failing
  // that, it uses the folder for temporary files.
  explicit LaunchReportFile(const std::string& socket);
  LaunchReportFile(const LaunchReportFile&) = delete;
  LaunchReportFile& operator=(const LaunchReportFile&) = delete;
  ~LaunchReportFile();

  const std::string& path() const { return path_; }
  LaunchReport Read() const;

 private:
  bool CreateIn(const std::string& folder);

  std::string path_;
  UniqueFd file_;
};

}  // namespace shaderlog
