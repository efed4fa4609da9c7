#pragma once

#include <memory>

#include "agent/layer/device/task_thread.h"
#include "agent/layer/pipelines/shader_set.h"

namespace shaderlog::agent {

// The device's part that names the instrumented shaders of a slow compile while it goes on, so that the
// program doesn't look hung. The message is of no use afterwards, so the run doesn't store it. Thread-safe.
class CompileTimer {
 public:
  // Under `shaderlog run` the message goes to the launch report, and otherwise to stderr.
  CompileTimer(Device& device, bool is_launched) : device_(device), is_launched_(is_launched) {}

  // The work lasts until `end` is signalled or destroyed. `doing` is a literal, such as "compiling".
  void Time(std::string_view doing, const ShaderSetNeeds& needs, std::weak_ptr<const Fence> end);

 private:
  Device& device_;
  const bool is_launched_;
};

// Times a compile for as long as it exists, if the shaders are instrumented.
class TimedCompile {
 public:
  TimedCompile(const Device& device, const ShaderSetNeeds& needs);
  TimedCompile(const TimedCompile&) = delete;
  TimedCompile& operator=(const TimedCompile&) = delete;
  ~TimedCompile();

 private:
  class HostFence;

  std::shared_ptr<HostFence> end_;
};

}  // namespace shaderlog::agent
