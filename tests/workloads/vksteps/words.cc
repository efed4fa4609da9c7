#include "tests/workloads/vksteps/words.h"

#include <map>
#include <ranges>

#include "tests/workloads/vkplay/vk.h"

namespace vkplay {

Words Split(const std::string& text, char separator) {
  Words parts;
  for (const auto part : std::views::split(text, separator)) parts.emplace_back(part.begin(), part.end());
  return parts;
}

uint32_t MaskOf(const std::string& text) {
  static const std::map<std::string, uint32_t> bits{{"none", 0},
                                                    {"top", VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT},
                                                    {"indirect", VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT},
                                                    {"fragment", VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT},
                                                    {"compute", VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT},
                                                    {"transfer", VK_PIPELINE_STAGE_TRANSFER_BIT},
                                                    {"all", VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
                                                    {"indirect-read", VK_ACCESS_INDIRECT_COMMAND_READ_BIT},
                                                    {"uniform-read", VK_ACCESS_UNIFORM_READ_BIT},
                                                    {"shader-read", VK_ACCESS_SHADER_READ_BIT},
                                                    {"shader-write", VK_ACCESS_SHADER_WRITE_BIT},
                                                    {"transfer-read", VK_ACCESS_TRANSFER_READ_BIT},
                                                    {"transfer-write", VK_ACCESS_TRANSFER_WRITE_BIT}};
  uint32_t mask = 0;
  for (const std::string& name : Split(text, '+')) mask |= bits.at(name);
  return mask;
}

}  // namespace vkplay
