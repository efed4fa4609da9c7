#include "agent/layer/commands/unsupported_commands.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "agent/layer/commands/commands.h"
#include "agent/layer/dispatch/extensions.h"

namespace shaderlog::agent {
namespace {

// The registry's table counts these in, but they neither run a pipeline's shaders nor push constants.
constexpr auto kHarmlessCommands = std::to_array<std::string_view>({
    "vkCmdBeginCustomResolveEXT",
    "vkCmdClearAttachments",
    "vkCmdCuLaunchKernelNVX",
    "vkCmdOpticalFlowExecuteNV",
    "vkCmdPushDescriptorSet",
    "vkCmdPushDescriptorSet2",
    "vkCmdPushDescriptorSetWithTemplate",
    "vkCmdPushDescriptorSetWithTemplate2",
    "vkCmdSetDispatchParametersARM",
});

constexpr size_t kMaxUnsupportedCommands = 32;

struct UnsupportedCommand {
  std::string name;
  PFN_vkVoidFunction next = nullptr;
  std::atomic<bool> was_used = false;
};

// The device's part. A command never changes once its wrapper has been handed out.
struct UnsupportedCommands {
  Mutex mutex;
  size_t count GUARDED_BY(mutex) = 0;
  std::array<UnsupportedCommand, kMaxUnsupportedCommands> commands;
};

void ReportUse(Device& device, UnsupportedCommand& command) {
  if (command.was_used.exchange(true)) return;
  const RegisteredCommand* known = FindCommand(command.name);
  device.capture().notices().Add(
      "capture", fmt::format("{} isn't captured, since it is {}; {}", command.name,
                             known != nullptr ? "unsupported" : "newer than this build of shaderlog",
                             RemedyFor(known != nullptr ? known->provider : "")));
}

// The shaders that a command probably runs. Null if none are bound.
const ShaderSet* ShadersRunBy(std::string_view name, CommandBuffer& commands) {
  using enum CommandType;
  if (name.starts_with("vkCmdDraw")) return commands.BoundFor(kDraw);
  if (name.starts_with("vkCmdDispatch")) return commands.BoundFor(kDispatch);
  if (name.starts_with("vkCmdTrace")) return commands.BoundFor(kTraceRays);
  for (const CommandType type : {kDraw, kDispatch, kTraceRays}) {
    const ShaderSet* shaders = commands.BoundFor(type);
    if (shaders != nullptr && shaders->needs().needs_slot()) return shaders;
  }
  return nullptr;
}

// Passes on a command whose signature is unknown. On 64-bit Linux, a call with this many integers and
// doubles hands on every argument register and the start of the caller's stack arguments, whatever they hold.
template <typename Integers = std::make_index_sequence<20>, typename Floats = std::make_index_sequence<8>>
struct AnyCommand;

template <size_t... kIntegers, size_t... kFloats>
struct AnyCommand<std::index_sequence<kIntegers...>, std::index_sequence<kFloats...>> {
  template <size_t>
  using Integer = uint64_t;
  template <size_t>
  using Float = double;
  using Pointer = void (*)(VkCommandBuffer, Integer<kIntegers>..., Float<kFloats>...);

  static void Record(size_t index, VkCommandBuffer handle, const auto&... arguments) noexcept try {
    CommandBuffer& commands = CommandBuffer::Of(handle);
    UnsupportedCommand& command = commands.device().part<UnsupportedCommands>().commands[index];
    const auto record = [&] { reinterpret_cast<Pointer>(command.next)(handle, arguments...); };
    commands.device().Guard([&] { ReportUse(commands.device(), command); });
    if (command.name.starts_with("vkCmdPush")) {
      record();
      commands.NoteUnknownPush();
    } else {
      commands.WithSlot(ShadersRunBy(command.name, commands), record);
      commands.Notify(&CommandObserver::OnUnsupportedCommand, std::string_view(command.name));
    }
  } catch (...) {
    OnHookFailed(handle);
  }

  template <size_t kIndex>
  static void Call(VkCommandBuffer handle, const Integer<kIntegers>... integers,
                   const Float<kFloats>... floats) {
    Record(kIndex, handle, integers..., floats...);
  }

  template <size_t... kIndices>
  static constexpr std::array<Pointer, sizeof...(kIndices)> Wrappers(std::index_sequence<kIndices...>) {
    return {&Call<kIndices>...};
  }
};

}  // namespace

bool MayRunShadersOrPush(std::string_view command) {
  if (const RegisteredCommand* known = FindCommand(command))
    return known->may_run_shaders_or_push &&
           std::ranges::count(kHarmlessCommands, known->canonical_name) == 0;
  constexpr std::array kPrefixes{"vkCmdDispatch", "vkCmdDraw", "vkCmdExecute", "vkCmdPush", "vkCmdTrace"};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return command.starts_with(prefix); });
}

void InstallUnsupportedCommands(Device& device) { device.AddPart<UnsupportedCommands>(); }

PFN_vkVoidFunction WrapIfUnsupported(Device& device, std::string_view command, PFN_vkVoidFunction next) {
  if (!MayRunShadersOrPush(command)) return next;
  constexpr auto kWrappers = AnyCommand<>::Wrappers(std::make_index_sequence<kMaxUnsupportedCommands>());
  PFN_vkVoidFunction wrapper = next;
  device.Guard([&] {
    auto& part = device.part<UnsupportedCommands>();
    const MutexLock lock(part.mutex);
    const std::span wrapped(part.commands.data(), part.count);
    const auto index =
        static_cast<size_t>(std::ranges::find(wrapped, command, &UnsupportedCommand::name) - wrapped.begin());
    if (index == kMaxUnsupportedCommands)
      Fail("the driver has too many commands that are newer than this build; {}", RemedyFor(""));
    if (index == part.count) {
      part.commands[index].name = command;
      part.commands[index].next = next;
      ++part.count;
    }
    wrapper = reinterpret_cast<PFN_vkVoidFunction>(kWrappers[index]);
  });
  return wrapper;
}

}  // namespace shaderlog::agent
