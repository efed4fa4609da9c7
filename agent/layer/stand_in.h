#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "agent/capture/drain.h"
#include "agent/layer/instance.h"

namespace shaderlog::agent {

// Hands messages to the program as the validation layer's printf does: to its debug-utils messengers with
// `--callback`, or to stdout with VK_LAYER_PRINTF_TO_STDOUT. Thread-safe.
class ValidationPrintfCompat {
 public:
  ValidationPrintfCompat(const Instance& instance, const AgentOptions& options);

  bool is_active() const { return to_stdout_ || to_messengers_; }
  // What collects batches on the drain thread. Empty unless it is active.
  BatchObserver Observer();
  // Passes on what has been collected. Call it on the program's threads, where its callbacks expect to run.
  void Deliver();
  // The same, unless another thread is at it: its callbacks may be waiting for a lock that the caller holds.
  void DeliverUnlessBusy();

 private:
  // Beyond this, a program that never waits or submits again gets its messages on the drain thread.
  static constexpr size_t kMaxWaitingBytes = 256 << 20;

  void Collect(const Batch& batch, const Definitions& definitions);
  void Send(const std::string& messages) const;

  const Instance& instance_;
  const bool to_stdout_;
  const bool to_messengers_;
  std::recursive_mutex delivery_mutex_;  // Keeps messages in order.
  std::mutex mutex_;
  std::deque<std::string> waiting_;  // Each has a batch's messages, each ending with a null.
  size_t waiting_bytes_ = 0;
};

// Takes VK_LAYER_PRINTF_BUFFER_SIZE as a lower bound on log memory.
void HonourValidationLayerSettings(AgentOptions& options, std::vector<std::string>& problems);

}  // namespace shaderlog::agent
