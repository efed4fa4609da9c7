#pragma once

#include <vulkan/vulkan_core.h>

#include <functional>
#include <list>
#include <memory>
#include <thread>
#include <vector>

#include "agent/capture/buffer_log.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

// What one submit writes into the layer's memory for the host to read, and all that the GPU needs until then.
struct Readback {
  virtual ~Readback() = default;

  virtual size_t bytes() const = 0;
  // Sends its records. The submit has finished.
  virtual void Read(Capture& capture, BufferLog& log) const = 0;

  // The ReadbackReader sets these.
  TrackedSubmit tracked;
  std::shared_ptr<const Fence> fence;
  std::vector<std::shared_ptr<void>> holds;
};

// Reads each job once its submit has finished. It starts a thread for that with the first job.
// Thread-safe.
class ReadbackReader {
 public:
  ReadbackReader(Capture& capture, const char* thread_name)
      : capture_(capture), thread_name_(thread_name), log_(capture) {}
  ReadbackReader(const ReadbackReader&) = delete;
  ReadbackReader& operator=(const ReadbackReader&) = delete;
  // The device must be idle.
  ~ReadbackReader() { Finish(); }

  // Waits while much is queued for reading, but never on the GPU.
  void AwaitRoom();
  // OnSubmitted must follow, with the arguments that a SubmitListener gets.
  void Add(std::shared_ptr<Readback> job);
  void OnSubmitted(const std::shared_ptr<Readback>& job, VkResult result, const TrackedSubmit& tracked,
                   const std::shared_ptr<const Fence>& fence);

  // Keeps `hold` for as long as the GPU may be running a job that passes the test.
  void Hold(const std::shared_ptr<void>& hold, const std::function<bool(const Readback&)>& test);
  // Waits until the records of these submits have been sent. Only the wait for the GPU has the deadline.
  void AwaitRead(std::span<const uint64_t> submits, Clock::time_point deadline);
  // Reads what has finished, and gives up on the rest. For one thread at a time.
  void Finish();

 private:
  using Jobs = std::list<std::shared_ptr<Readback>>;

  void Remove(const std::shared_ptr<Readback>& job);
  void Run();
  Jobs AwaitFinished();
  size_t QueuedBytes() const REQUIRES(mutex_);

  Capture& capture_;
  const char* const thread_name_;
  BufferLog log_;

  Mutex mutex_;
  CondVar changed_;
  Jobs jobs_ GUARDED_BY(mutex_);
  bool is_reading_ GUARDED_BY(mutex_) = false;
  bool is_stopping_ GUARDED_BY(mutex_) = false;
  std::thread thread_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::agent
