#include "agent/layer/validation_compat/validation_printf_compat.h"

#include <algorithm>
#include <cstdio>
#include <deque>
#include <mutex>

#include "agent/layer/submit/submit_observer.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {
namespace {

constexpr const char* kMessageIdName = "VVL-DEBUG-PRINTF";
constexpr int32_t kMessageId = 0x4fe1fef9;
constexpr std::string_view kPreamble = "DebugPrintf:\n";

bool IsSet(const std::string& variable) {
  const std::string value = Lowercase(GetEnv(variable).value_or("0"));
  return value != "0" && value != "false";
}

// Collects messages on the drain thread, and delivers them on the program's threads, where its callbacks
// expect to run. Thread-safe.
class ValidationPrintfCompat : public DeviceObserver, public SubmitObserver {
 public:
  ValidationPrintfCompat(Capture& capture, const Instance& instance, bool to_stdout)
      : capture_(capture), instance_(instance), to_stdout_(to_stdout) {}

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
  // Beyond this, a program that never waits or submits again gets its messages on the drain thread.
  static constexpr size_t kMaxWaitingBytes = 256 * kMiB;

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
  void Send(const std::string& messages) const;

  Capture& capture_;
  const Instance& instance_;
  const bool to_stdout_;  // Otherwise messages go to the messengers.

  // Keeps messages in order, and guards no member. A callback may call Vulkan, and so take it again.
  std::recursive_mutex delivery_mutex_;
  Mutex mutex_;
  std::deque<std::string> waiting_
      GUARDED_BY(mutex_);  // Each has a batch's messages, each ending with a null.
  size_t waiting_bytes_ GUARDED_BY(mutex_) = 0;
};

void ValidationPrintfCompat::Collect(const Batch& batch, const Definitions& definitions) {
  const RowIndex index(batch);
  std::array<uint32_t, kMaxRecordWords> words;
  std::string messages;
  for (Row row = 0; row < batch.size(); ++row) {
    const Site& site = definitions.site(index.TableOf(row).site);
    const size_t start = messages.size();
    site.format.AppendMessage(messages, index.ValuesOf(row, words).subspan(site.extra_ids.words()));
    messages.resize(std::min(messages.size(), messages.find('\0', start)));  // From a %c.
    messages += '\0';
  }
  {
    const MutexLock lock(mutex_);
    waiting_bytes_ += messages.size();
    waiting_.push_back(std::move(messages));
    if (waiting_bytes_ <= kMaxWaitingBytes) return;
  }
  Deliver();
}

void ValidationPrintfCompat::Deliver() {
  const std::lock_guard delivering(delivery_mutex_);
  std::deque<std::string> batches;
  {
    const MutexLock lock(mutex_);
    batches.swap(waiting_);
    waiting_bytes_ = 0;
  }
  for (const std::string& messages : batches) Send(messages);
  if (to_stdout_ && !batches.empty()) std::fflush(stdout);
}

void ValidationPrintfCompat::DeliverUnlessBusy() {
  const std::unique_lock delivering(delivery_mutex_, std::try_to_lock);
  if (delivering) Deliver();
}

void ValidationPrintfCompat::Send(const std::string& messages) const {
  constexpr auto kSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT;
  constexpr auto kType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT;
  const auto messengers = instance_.messengers.All();
  std::string text;
  for (const std::string_view message : Split({messages.data(), messages.size() - 1}, '\0')) {
    if (to_stdout_) {
      std::fwrite(message.data(), 1, message.size(), stdout);
      continue;
    }
    text.assign(kPreamble).append(message);
    const VkDebugUtilsMessengerCallbackDataEXT data{
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT,
        .pMessageIdName = kMessageIdName,
        .messageIdNumber = kMessageId,
        .pMessage = text.c_str()};
    for (const auto& messenger : messengers) {
      if ((messenger->messageSeverity & kSeverity) != 0 && (messenger->messageType & kType) != 0) {
        messenger->pfnUserCallback(kSeverity, kType, &data, messenger->pUserData);
      }
    }
  }
}

}  // namespace

void InstallValidationPrintfCompat(Device& device, const Instance& instance, const AgentOptions& options) {
  const bool to_stdout = IsSet("VK_LAYER_PRINTF_TO_STDOUT");
  if (!to_stdout && !options.callback) return;
  auto& compat = device.AddPart<ValidationPrintfCompat>(device.capture(), instance, to_stdout);
  device.AddObserver<DeviceObserver>(compat);
  device.AddObserver<SubmitObserver>(compat);
  device.capture().OnBatch(
      [&compat](const Batch& batch, const Definitions& definitions) { compat.Collect(batch, definitions); });
}

void HonourValidationLayerSettings(AgentOptions& options, std::vector<std::string>& problems) {
  const std::string variable = "VK_LAYER_PRINTF_BUFFER_SIZE";
  try {
    const uint64_t bytes = ParseSize(GetEnv(variable).value_or("0"));
    options.buffer_bytes = std::clamp(bytes, options.buffer_bytes, kMaxLogCapacity);
  } catch (const UsageError& error) {
    problems.push_back(fmt::format("ignoring {}: {}", variable, error.what()));
  }
}

}  // namespace shaderlog::agent
