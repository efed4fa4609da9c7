#pragma once

#include <vulkan/vulkan_core.h>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "agent/layer/dispatch/chain.h"

namespace shaderlog::agent {

// What a program has set for any layer through VK_EXT_layer_settings. It keeps each setting's first value, as
// text.
class LayerSettings {
 public:
  explicit LayerSettings(const VkInstanceCreateInfo& instance) {
    for (const void* chain = instance.pNext; const auto* info = FindInChain<VkLayerSettingsCreateInfoEXT>(
                                                 chain, VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT);
         chain = info->pNext) {
      for (const VkLayerSettingEXT& setting : std::span(info->pSettings, info->settingCount)) {
        if (setting.valueCount != 0)
          values_.try_emplace({setting.pLayerName, setting.pSettingName}, TextOf(setting));
      }
    }
  }

  std::optional<std::string> Find(const std::string& layer, const std::string& name) const {
    const auto found = values_.find({layer, name});
    return found == values_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  template <typename Number>
  static std::string NumberAt(const void* value) {
    return std::to_string(*static_cast<const Number*>(value));
  }

  static std::string TextOf(const VkLayerSettingEXT& setting) {
    switch (setting.type) {
      case VK_LAYER_SETTING_TYPE_BOOL32_EXT:
      case VK_LAYER_SETTING_TYPE_UINT32_EXT:
        return NumberAt<uint32_t>(setting.pValues);
      case VK_LAYER_SETTING_TYPE_INT32_EXT:
        return NumberAt<int32_t>(setting.pValues);
      case VK_LAYER_SETTING_TYPE_UINT64_EXT:
        return NumberAt<uint64_t>(setting.pValues);
      case VK_LAYER_SETTING_TYPE_INT64_EXT:
        return NumberAt<int64_t>(setting.pValues);
      case VK_LAYER_SETTING_TYPE_STRING_EXT: {
        const char* text = *static_cast<const char* const*>(setting.pValues);
        return text != nullptr ? text : "";
      }
      default:  // No setting that the layer reads is a fraction.
        return "";
    }
  }

  std::map<std::pair<std::string, std::string>, std::string> values_;
};

}  // namespace shaderlog::agent
