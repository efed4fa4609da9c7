#include "agent/layer/validation_compat/printf_settings.h"

#include <algorithm>
#include <cstdlib>

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

namespace shaderlog::agent {

PrintfSettings::Setting PrintfSettings::Find(const std::string& name) const {
  std::string capitals = name;
  std::ranges::transform(name, capitals.begin(),
                         [](char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; });
  for (const char* prefix : {"VK_LAYER_", "VK_KHRONOS_VALIDATION_", "VK_VALIDATION_"}) {
    if (const auto value = GetEnv(prefix + capitals)) return {prefix + capitals, *value};
  }
  return {name, program_.Find("VK_LAYER_KHRONOS_validation", name).value_or("0")};
}

bool PrintfSettings::IsOn(const std::string& name) const {
  const std::string value = Lowercase(Find(name).value);
  return value == "true" || std::strtol(value.c_str(), nullptr, 10) != 0;
}

uint64_t PrintfSettings::buffer_bytes() const {
  const Setting setting = Find("printf_buffer_size");
  try {
    return ParseSize(setting.value);
  } catch (const UsageError& error) {
    Fail<UsageError>("{}: {}", setting.source, error.what());
  }
}

}  // namespace shaderlog::agent
