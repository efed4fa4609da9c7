#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "agent/capture/buffer_log.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

// A run of the C API, whose program passes in its debug buffers itself. Each read and each message counts as
// a submit, which keeps them in order. Thread-safe.
class HostAgent {
 public:
  struct Reading {
    std::string_view name;
    std::string_view layout;
    BufferSnapshot snapshot;
    Grid grid;
    bool was_reset = false;
    bool is_same_dispatch = false;
  };

  explicit HostAgent(std::string_view device);

  // Throws a UsageError for a bad layout, and an Error for a buffer that doesn't fit it.
  void Read(const Reading& reading);
  void SendMessage(Level level, std::string_view text);
  void EndFrame();
  void Finish() { capture_.Finish({}); }

 private:
  struct Source {
    BufferLayout layout;
    // The context of the dispatches that its reads count. Each source has a placeholder shader of its own, so
    // that `missing` expects its records only from those dispatches.
    std::shared_ptr<const Context> context;
    BufferDecoder decoder;
    bool has_failed = false;
  };

  Source& SourceOf(const Reading& reading) REQUIRES(mutex_);

  Capture capture_;
  Mutex mutex_;
  BufferLog log_ GUARDED_BY(mutex_){capture_};
  std::map<std::pair<std::string, std::string>, Source> sources_ GUARDED_BY(mutex_);  // By name and layout.
  TrackedSubmit last_dispatch_ GUARDED_BY(mutex_);
  uint64_t frame_ GUARDED_BY(mutex_) = 0;
};

}  // namespace shaderlog::agent
