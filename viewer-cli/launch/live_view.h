#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <thread>

#include "lib/base/assert.h"
#include "lib/base/file.h"
#include "lib/client/subscription.h"
#include "viewer-cli/render/live_printer.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {

// Shows a launch's records and notices on stderr as they arrive. If stderr is too slow, it skips records and
// says how many.
//
// It runs a thread of its own, and needs no lock. From the end of the constructor until the thread is joined,
// that thread alone uses every member except `goal_` and `goal_changed_`, which are thread-safe. Only the
// thread that made the view may call its methods.
class LiveView {
 public:
  // The caller must not use `notices` until Finish returns or the view is destroyed.
  LiveView(const std::string& socket, std::optional<client::Client> client, const std::string& launch,
           bool quiet, bool may_skip, RunNotices& notices);
  // Stops without waiting for the daemon.
  ~LiveView();

  // Shows the rest of what the daemon has committed, then stops.
  void Finish();
  // Whether it skipped any record. Call it only after Finish.
  bool has_skipped() const {
    SHADERLOG_ASSERT(!thread_.joinable());
    return printer_.has_skipped();
  }

 private:
  void Follow();
  void PrintNotices(const Reply& reply);

  client::Subscription subscription_;
  RunNotices& notices_;
  Output out_;
  LivePrinter printer_;

  enum class Goal : uint8_t { kFollow, kFinish, kStop };
  std::atomic<Goal> goal_ = Goal::kFollow;
  Doorbell goal_changed_;
  std::thread thread_;
};

}  // namespace shaderlog::cli
