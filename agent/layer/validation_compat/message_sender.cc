#include "agent/layer/validation_compat/message_sender.h"

#include <cstdio>

#include "agent/layer/validation_compat/printf_settings.h"

namespace shaderlog::agent {
namespace {

constexpr const char* kMessageIdName = "VVL-DEBUG-PRINTF";
constexpr int32_t kMessageId = 0x4fe1fef9;

// The program's callbacks, as they are at one moment, for messages about the same objects.
class Callbacks {
 public:
  // `objects` may be null, and must outlive this.
  Callbacks(const Instance& instance, const NamedObjects* objects)
      : messengers_(instance.messengers.All()), report_callbacks_(instance.report_callbacks.All()) {
    if (objects == nullptr) return;
    for (const NamedObject& object : *objects) {
      objects_.push_back({VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr, object.type,
                          object.handle, object.name.empty() ? nullptr : object.name.c_str()});
    }
  }

  void Call(const std::string& text) const {
    CallMessengers(text);
    CallReportCallbacks(text);
  }

 private:
  void CallMessengers(const std::string& text) const {
    constexpr auto kSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT;
    constexpr auto kType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT;
    const VkDebugUtilsMessengerCallbackDataEXT data{
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT,
        .pMessageIdName = kMessageIdName,
        .messageIdNumber = kMessageId,
        .pMessage = text.c_str(),
        .objectCount = static_cast<uint32_t>(objects_.size()),
        .pObjects = objects_.data()};
    for (const auto& messenger : messengers_) {
      if ((messenger->messageSeverity & kSeverity) != 0 && (messenger->messageType & kType) != 0)
        messenger->pfnUserCallback(kSeverity, kType, &data, messenger->pUserData);
    }
  }

  // These take one object.
  void CallReportCallbacks(const std::string& text) const {
    constexpr auto kFlag = VK_DEBUG_REPORT_INFORMATION_BIT_EXT;
    const auto type = objects_.empty() ? VK_DEBUG_REPORT_OBJECT_TYPE_UNKNOWN_EXT
                                       : VK_DEBUG_REPORT_OBJECT_TYPE_COMMAND_BUFFER_EXT;
    const uint64_t handle = objects_.empty() ? 0 : objects_.front().objectHandle;
    for (const auto& callback : report_callbacks_) {
      if ((callback->flags & kFlag) != 0) {
        callback->pfnCallback(kFlag, type, handle, kMessageId, 0, "Validation", text.c_str(),
                              callback->pUserData);
      }
    }
  }

  const std::vector<std::shared_ptr<const VkDebugUtilsMessengerCreateInfoEXT>> messengers_;
  const std::vector<std::shared_ptr<const VkDebugReportCallbackCreateInfoEXT>> report_callbacks_;
  std::vector<VkDebugUtilsObjectNameInfoEXT> objects_;
};

std::string DescribeInvocation(const InvocationIds& ids) {
  std::string text;
  if (const auto& id = ids.global)
    text += fmt::format(" Global invocation ID (x, y, z) = ({}, {}, {})", (*id)[0], (*id)[1], (*id)[2]);
  if (const auto& id = ids.pixel) text += fmt::format(" Pixel (x, y) = ({}, {})", (*id)[0], (*id)[1]);
  if (ids.vertex) text += fmt::format(" Vertex Index = {}", *ids.vertex);
  if (ids.instance) text += fmt::format(" Instance Index = {}", *ids.instance);
  if (ids.invocation) text += fmt::format(" Invocation ID = {}", *ids.invocation);
  if (ids.primitive) text += fmt::format(" Primitive ID = {}", *ids.primitive);
  return text;
}

std::string DescribeObject(const NamedObject& object) {
  const std::string_view kind = object.type == VK_OBJECT_TYPE_COMMAND_BUFFER ? "Command buffer"
                                : object.type == VK_OBJECT_TYPE_PIPELINE     ? "Pipeline"
                                                                             : "Shader Object";
  return fmt::format("{} {}({:#x})\n", kind, object.name.empty() ? "" : "(" + object.name + ")",
                     object.handle);
}

// The lines that verbose mode adds to a message.
std::string DescribeRecord(const MessageBatch& messages, size_t section_index, Row row, const Site& site) {
  const Section& section = messages.batch.sections[section_index];
  std::string text = fmt::format(
      "Stage = {}. {}\n", kStageNames[messages.definitions.shader(site.shader).stage],
      DescribeInvocation(ExpandKey(section.stage, section.grid, messages.batch.invocations[row])));
  if (const auto& objects = messages.objects[section_index]) {
    for (const NamedObject& object : *objects) text += DescribeObject(object);
  }
  if (section.origin.dispatch) text += fmt::format("Dispatch {} of the run\n", *section.origin.dispatch);
  return text + fmt::format("Debug shader printf message generated at {}\n", PlaceOf(site));
}

}  // namespace

MessageSender::MessageSender(const Instance& instance)
    : instance_(instance),
      to_stdout_(PrintfSettings(instance.layer_settings).to_stdout()),
      verbose_(PrintfSettings(instance.layer_settings).verbose()) {}

void MessageSender::Send(const MessageBatch& messages) const {
  const std::string preamble = !to_stdout_ ? "DebugPrintf:\n"
                               : verbose_  ? fmt::format("{} ", kMessageIdName)
                                           : "";
  const RowIndex index(messages.batch);
  std::array<uint32_t, kMaxRecordWords> words;
  std::string text;
  for (size_t i = 0; i < messages.batch.sections.size(); ++i) {
    const Callbacks callbacks(instance_, messages.objects[i].get());
    for (Row row = messages.batch.sections[i].begin; row < messages.batch.sections[i].end; ++row) {
      const Site& site = messages.definitions.site(index.TableOf(row).site);
      text = preamble;
      site.format.AppendMessage(text, index.ValuesOf(row, words).subspan(site.extra_ids.words()));
      text.resize(std::min(text.size(), text.find('\0')));  // From a %c.
      if (verbose_) text += "\n" + DescribeRecord(messages, i, row, site);
      if (to_stdout_) {
        std::fputs(text.c_str(), stdout);
      } else {
        callbacks.Call(text);
      }
    }
  }
  if (to_stdout_) std::fflush(stdout);
}

void MessageSender::SendLoss(std::string_view reason) const {
  const std::string text = fmt::format("[WARNING] Debug Printf message was truncated {}", reason);
  if (!to_stdout_) return Callbacks(instance_, nullptr).Call(text);
  std::puts(text.c_str());
  std::fflush(stdout);
}

}  // namespace shaderlog::agent
