#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>

#include "daemon/query/run_scan.h"

namespace shaderlog::daemon {

// Keeps a tail's viewer up to date on runs and their definitions.
class Announcer {
 public:
  // Runs with ids up to `last_old_run` are announced only once they have records or news.
  Announcer(QueryContext& context, uint64_t last_old_run) : context_(context), last_old_run_(last_old_run) {}

  // Sends what the viewer lacks to read the scan's records.
  void BeforeRecords(RunScan& scan);
  // Sends the runs that are new or have news. Call it once all their records are sent. `last_run` is the
  // highest id in the store.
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
  // What the viewer has been told about one run.
  struct Told {
    News news;
    bool introduced = false;
    std::shared_ptr<const Definitions> definitions;
  };

  static News NewsOf(const Run& run);
  void Tell(const Run& run, Told& told);

  QueryContext& context_;
  uint64_t last_old_run_;
  std::map<RunId, Told> told_;  // It keeps only the runs that may still get records.
};

}  // namespace shaderlog::daemon
