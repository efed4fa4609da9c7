// Commands that may run shaders or push constants in ways that the layer can't follow. Such a command still
// reaches the driver, its shaders get a slot that is turned off, and its first use gives a notice.
#pragma once

#include <string_view>

#include "agent/layer/device/device.h"

namespace shaderlog::agent {

// Whether the layer must see the command. One that is newer than this build is judged by its name.
bool MayRunShadersOrPush(std::string_view command);

void InstallUnsupportedCommands(Device& device);

// Returns what the program is to call for a command that has no hook. `next` is the next layer's function.
PFN_vkVoidFunction WrapIfUnsupported(Device& device, std::string_view command, PFN_vkVoidFunction next);

}  // namespace shaderlog::agent
