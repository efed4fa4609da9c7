#include "agent/layer/stand_in.h"

#include <algorithm>
#include <cstdio>

namespace shaderlog::agent {
namespace {

constexpr const char* kMessageIdName = "VVL-DEBUG-PRINTF";
constexpr int32_t kMessageId = 0x4fe1fef9;
constexpr std::string_view kPreamble = "DebugPrintf:\n";

bool IsSet(const std::string& variable) {
  const std::string value = Lowercase(GetEnv(variable).value_or("0"));
  return value != "0" && value != "false";
}

}  // namespace

ValidationPrintfCompat::ValidationPrintfCompat(const Instance& instance, const AgentOptions& options)
    : instance_(instance), to_stdout_(IsSet("VK_LAYER_PRINTF_TO_STDOUT")), to_messengers_(options.callback) {}

BatchObserver ValidationPrintfCompat::Observer() {
  if (!is_active()) return {};
  return [this](const Batch& batch, const Definitions& definitions) { Collect(batch, definitions); };
}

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
  std::unique_lock lock(mutex_);
  waiting_bytes_ += waiting_.emplace_back(std::move(messages)).size();
  if (waiting_bytes_ <= kMaxWaitingBytes) return;
  lock.unlock();
  Deliver();
}

void ValidationPrintfCompat::Deliver() {
  if (!is_active()) return;
  const std::lock_guard delivering(delivery_mutex_);
  std::unique_lock lock(mutex_);
  const std::deque<std::string> batches = std::exchange(waiting_, {});
  waiting_bytes_ = 0;
  lock.unlock();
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
