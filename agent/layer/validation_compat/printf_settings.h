#pragma once

#include <cstdint>

#include "agent/layer/dispatch/layer_settings.h"

namespace shaderlog::agent {

// The validation layer's printf settings. As for that layer, the environment overrides the program.
class PrintfSettings {
 public:
  explicit PrintfSettings(const LayerSettings& program) : program_(program) {}

  bool to_stdout() const { return IsOn("printf_to_stdout"); }
  bool verbose() const { return IsOn("printf_verbose"); }
  // 0 if it isn't set. Throws a UsageError, which names the setting, if it is no size.
  uint64_t buffer_bytes() const;

 private:
  struct Setting {
    std::string source;  // The variable, or the program's name for it.
    std::string value;
  };

  Setting Find(const std::string& name) const;
  bool IsOn(const std::string& name) const;

  const LayerSettings& program_;
};

}  // namespace shaderlog::agent
