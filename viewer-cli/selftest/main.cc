// The Vulkan side of `shaderlog doctor`. It is a program of its own, so that the CLI needs no Vulkan, and
// survives a driver that crashes or hangs.

#include <unistd.h>

#include <cstdio>

#include "lib/base/error.h"
#include "lib/base/units.h"
#include "viewer-cli/selftest/dispatch.h"

namespace shaderlog::selftest {
namespace {

constexpr unsigned kTimeoutSeconds = 60;

// Returns a stream for the answers that only this program writes to. Layers and drivers print to stdout too,
// as the validation layer does by default.
std::FILE* TakeStdout() {
  std::FILE* answers = fdopen(dup(STDOUT_FILENO), "w");
  if (answers == nullptr || std::freopen("/dev/null", "w", stdout) == nullptr)
    FailErrno("redirect", "stdout");
  return answers;
}

void ListDevices(std::FILE* answers) {
  const Instance instance(nullptr);
  for (VkPhysicalDevice device : instance.Devices()) {
    VkPhysicalDeviceProperties properties{};
    COMMAND(instance, vkGetPhysicalDeviceProperties)(device, &properties);
    fmt::print(answers, "{}\n", properties.deviceName);
  }
}

void Log(uint64_t index) {
  const Instance instance(nullptr);
  const std::vector<VkPhysicalDevice> devices = instance.Devices();
  if (index >= devices.size()) Fail("there is no device {}", index);
  DispatchSelftestShader(instance, devices[index]);
}

void Run(const std::vector<std::string>& words) {
  std::FILE* answers = TakeStdout();
  const auto asks = [&](std::string_view verb, size_t operands) {
    return words.size() == operands + 1 && words[0] == verb;
  };
  if (asks("loader", 0)) return fmt::print(answers, "Vulkan {}\n", LoaderVersion());
  if (asks("devices", 0)) return ListDevices(answers);
  if (asks("layer", 1)) return static_cast<void>(Instance(words[1].c_str()));
  if (asks("log", 1)) return Log(ParseNumber(words[1]));
  Fail("usage: selftest loader | devices | layer NAME | log DEVICE");
}

}  // namespace
}  // namespace shaderlog::selftest

int main(int argc, char** argv) {
  alarm(shaderlog::selftest::kTimeoutSeconds);
  try {
    shaderlog::selftest::Run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
