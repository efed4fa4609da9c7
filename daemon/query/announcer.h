// Keeps what a tail's viewer knows about runs and their definitions up to date.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>

#include "daemon/query/run_scan.h"

namespace shaderlog::daemon {

class Announcer {
 public:
  // Runs up to `last_old_run` aren't news just for being there.
  Announcer(Viewer& viewer, uint64_t last_old_run) : viewer_(viewer), last_old_run_(last_old_run) {}

  // Sends what the viewer lacks to read the scan's records.
  void BeforeRecords(RunScan& scan);
  // Sends the runs that are new or have news, once all their records are sent. `last_run` is the latest there
  // is.
  void AfterRecords(std::span<const RunPointer> runs, uint64_t last_run);

 private:
  // What a viewer must hear about when it changes.
  struct News {
    RunState state{};
    size_t notices = 0;
    uint64_t last_filter_request = 0;
    uint64_t lost = 0;
    bool uncounted_loss = false;

    bool operator==(const News&) const = default;
  };
  struct Told {
    News news;
    bool introduced = false;
    std::shared_ptr<const Definitions> definitions;
  };

  static News NewsOf(const Run& run);
  void Tell(const Run& run, Told& told);

  Viewer& viewer_;
  uint64_t last_old_run_;
  std::map<RunId, Told> told_;  // Only runs that may still get records.
};

}  // namespace shaderlog::daemon
