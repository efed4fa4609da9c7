#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <thread>

#include "lib/base/file.h"
#include "viewer-cli/client/subscription.h"
#include "viewer-cli/render/record_printer.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {

// Shows a launch's records and notices on stderr as they come, from a thread of its own. When stderr is what
// holds it up, it skips records and says how many.
class LiveView {
 public:
  // `notices` is this object's to use until Finish returns, or it is destroyed.
  LiveView(const std::string& socket, std::optional<Client> client, const std::string& launch, bool quiet,
           RunNotices& notices);
  // Stops without waiting for the daemon.
  ~LiveView();

  // Shows the rest of what the daemon has committed, then stops.
  void Finish();
  // Only after Finish.
  bool has_skipped() const { return has_skipped_; }

 private:
  void Follow();
  void Show(const Reply& reply);
  void ShowRecords(const Records& records);
  void Flush();
  void SaySkipped();

  Subscription subscription_;
  RunNotices& notices_;
  Output out_;
  RecordPrinter printer_;

  // By how much the time spent waiting for stderr exceeds the time spent otherwise, of late.
  Clock::duration lag_{};
  Clock::time_point last_flush_ = Clock::now();
  uint64_t skipped_ = 0;  // Not yet reported.
  bool has_skipped_ = false;

  enum class Goal : uint8_t { kFollow, kFinish, kStop };
  std::atomic<Goal> goal_ = Goal::kFollow;
  Doorbell goal_changed_;
  std::thread thread_;
};

}  // namespace shaderlog::cli
