#include "agent/layer/validation_compat/validation_printf_compat.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "agent/layer/submit/submit_observer.h"
#include "agent/layer/validation_compat/command_objects.h"
#include "agent/layer/validation_compat/message_sender.h"
#include "agent/layer/validation_compat/printf_settings.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {
namespace {

// Roughly the memory that a batch holds.
size_t BytesOf(const Batch& batch) {
  size_t bytes =
      batch.size() * (sizeof(uint64_t) + sizeof(uint16_t)) + batch.sections.size() * sizeof(Section);
  for (const ValueTable& table : batch.tables) bytes += table.columns.size() * table.rows * sizeof(uint32_t);
  return bytes;
}

// Collects records on the drain thread, and delivers their messages on the program's threads. Thread-safe.
//
// The drain thread never runs a callback, and never waits for one: a callback may need a lock that the
// program holds while it waits for that thread.
class ValidationPrintfCompat : public DeviceObserver, public SubmitObserver {
 public:
  ValidationPrintfCompat(Capture& capture, const CommandObjects& objects, const Instance& instance,
                         uint64_t buffer_bytes)
      : capture_(capture),
        objects_(objects),
        sender_(instance),
        max_waiting_bytes_(std::max<uint64_t>(2 * kLogMemoryCount * buffer_bytes, 16 * kMiB)) {}

  void Collect(const Batch& batch, const Definitions& definitions);

  void OnRunEnded() override { Deliver(); }
  // Having a listener also gets the submit tracked before the driver has it. Another thread's wait for it
  // then delivers the messages of earlier work.
  void OnSubmit(SubmitCall& call) override { call.listeners.push_back(std::make_unique<Listener>(*this)); }
  void OnWaitReturning(std::span<const uint64_t> submits, Clock::time_point deadline) override {
    capture_.submit_tracker().AwaitDrained(submits, deadline);
    Deliver();
  }

 private:
  class Listener : public SubmitListener {
   public:
    explicit Listener(ValidationPrintfCompat& owner) : owner_(owner) {}
    void OnReturning() override { owner_.DeliverUnlessBusy(); }

   private:
    ValidationPrintfCompat& owner_;
  };

  void Deliver();
  // Does nothing if another thread is delivering, since its callbacks may wait for a lock that the caller
  // holds.
  void DeliverUnlessBusy();
  // Returns the reasons for the loss that the program has yet to be told of.
  std::vector<std::string> TakeLosses(const RunCounters& counters) REQUIRES(mutex_);

  Capture& capture_;
  const CommandObjects& objects_;
  const MessageSender sender_;
  // Each submit delivers what is waiting. So much more than log memory holds piles up only if one thread goes
  // on submitting while another's callbacks are stuck or slow.
  const uint64_t max_waiting_bytes_;

  // Keeps messages in order, and guards no member. A callback may call Vulkan, and so take it again.
  std::recursive_mutex delivery_mutex_;
  Mutex mutex_;
  std::deque<MessageBatch> waiting_ GUARDED_BY(mutex_);
  size_t waiting_bytes_ GUARDED_BY(mutex_) = 0;
  uint64_t skipped_ GUARDED_BY(mutex_) = 0;  // Records that found no room to wait.
  uint64_t told_lost_ GUARDED_BY(mutex_) = 0;
  bool told_uncounted_loss_ GUARDED_BY(mutex_) = false;
};

void ValidationPrintfCompat::Collect(const Batch& batch, const Definitions& definitions) {
  MessageBatch messages{batch, definitions};
  for (const Section& section : batch.sections) messages.objects.push_back(objects_.Find(section.origin));
  const MutexLock lock(mutex_);
  if (waiting_bytes_ >= max_waiting_bytes_) {
    skipped_ += batch.size();
    return;
  }
  waiting_bytes_ += BytesOf(batch);
  waiting_.push_back(std::move(messages));
}

void ValidationPrintfCompat::Deliver() {
  const std::lock_guard delivering(delivery_mutex_);
  const RunCounters counters = capture_.counters().Snapshot();
  std::deque<MessageBatch> batches;
  std::vector<std::string> losses;
  {
    const MutexLock lock(mutex_);
    batches.swap(waiting_);
    waiting_bytes_ = 0;
    losses = TakeLosses(counters);
  }
  for (; !batches.empty(); batches.pop_front()) sender_.Send(batches.front());
  for (const std::string& reason : losses) sender_.SendLoss(reason);
}

void ValidationPrintfCompat::DeliverUnlessBusy() {
  const std::unique_lock delivering(delivery_mutex_, std::try_to_lock);
  if (delivering) Deliver();
}

std::vector<std::string> ValidationPrintfCompat::TakeLosses(const RunCounters& counters) {
  std::vector<std::string> reasons;
  if (const uint64_t lost = counters.lost_gpu - std::exchange(told_lost_, counters.lost_gpu); lost != 0) {
    reasons.push_back(fmt::format(
        "due to the buffer size ({}) being too small: shaderlog lost {}. Set VK_LAYER_PRINTF_BUFFER_SIZE={}",
        counters.buffer_bytes, Counted(lost, "message"), counters.needed_bytes));
  }
  if (const uint64_t skipped = std::exchange(skipped_, 0); skipped != 0) {
    reasons.push_back(fmt::format(
        "because the program took them too slowly: shaderlog skipped {}; 'shaderlog query' has them",
        Counted(skipped, "message")));
  }
  if (counters.uncounted_loss && !std::exchange(told_uncounted_loss_, true))
    reasons.emplace_back("because capture was cut short: shaderlog lost an unknown number of messages");
  return reasons;
}

}  // namespace

void InstallValidationPrintfCompat(Device& device, const Instance& instance, const AgentOptions& options) {
  if (!options.callback && !PrintfSettings(instance.layer_settings).to_stdout()) return;
  auto& objects = device.AddPart<CommandObjects>(device.capture().submit_tracker());
  device.AddObserver<CommandObserver>(objects);
  device.AddObserver<NameObserver>(objects);
  device.AddObserver<SubmitObserver>(objects);
  auto& compat =
      device.AddPart<ValidationPrintfCompat>(device.capture(), objects, instance, options.buffer_bytes);
  device.AddObserver<DeviceObserver>(compat);
  device.AddObserver<SubmitObserver>(compat);
  device.capture().OnBatch(
      [&compat](const Batch& batch, const Definitions& definitions) { compat.Collect(batch, definitions); });
}

void HonourValidationLayerSettings(const Instance& instance, AgentOptions& options,
                                   std::vector<std::string>& problems) {
  try {
    const uint64_t bytes = PrintfSettings(instance.layer_settings).buffer_bytes();
    options.buffer_bytes = std::clamp(bytes, options.buffer_bytes, kMaxLogCapacity);
  } catch (const UsageError& error) {
    problems.push_back(fmt::format("ignoring {}", error.what()));
  }
}

}  // namespace shaderlog::agent
