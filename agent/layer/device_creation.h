#pragma once

#include "agent/layer/dispatch/hook.h"

namespace shaderlog::agent {

Hooks DeviceCreationHooks();

}  // namespace shaderlog::agent
