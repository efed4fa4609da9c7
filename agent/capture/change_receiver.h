#pragma once

#include <deque>
#include <functional>

#include "agent/capture/capture_filter.h"

namespace shaderlog::agent {

// Takes the requests of `shaderlog set`, each once however often the daemon sends it. Thread-safe.
class ChangeReceiver {
 public:
  // Gets each request that is well formed. It must pass it on to CaptureFilter::Change, at once or later, or
  // throw to decline it.
  using Handler = std::function<void(FilterChange)>;

  // Without `awaits_handler`, it changes the filter itself, and declines probes.
  ChangeReceiver(CaptureFilter& filter, bool awaits_handler)
      : filter_(filter), awaits_handler_(awaits_handler) {}

  // For the link's thread. Throws to decline.
  void Receive(FilterChange request, Link& link);
  // Returns once any call of the previous handler has. Null goes back to having none.
  void SetHandler(Handler handler);

 private:
  CaptureFilter& filter_;
  Mutex mutex_;
  bool awaits_handler_ GUARDED_BY(mutex_);
  Handler handler_ GUARDED_BY(mutex_);
  std::deque<uint64_t> taken_ GUARDED_BY(mutex_);  // The latest requests.
};

}  // namespace shaderlog::agent
