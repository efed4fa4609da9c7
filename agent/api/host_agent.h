#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "agent/capture/buffer_log.h"

namespace shaderlog::agent {

// A run whose program hands over its buffers itself. Each read and each message is a submit, which keeps them
// in order. Thread-safe.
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
    // Of the dispatches that its reads count. Each source has its own stand-in for a shader, so that
    // `missing` expects its records of those dispatches alone.
    std::shared_ptr<const Context> context;
    BufferDecoder decoder;
    bool has_failed = false;
  };

  Source& SourceOf(const Reading& reading);

  Capture capture_;
  std::mutex mutex_;
  BufferLog log_{capture_};
  std::map<std::pair<std::string, std::string>, Source> sources_;  // By name and layout.
  TrackedSubmit last_dispatch_;
  uint64_t frame_ = 0;
};

}  // namespace shaderlog::agent
