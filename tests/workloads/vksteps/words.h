// The parts of a step, as the command line spells them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace vkplay {

using Words = std::vector<std::string>;

Words Split(const std::string& text, char separator);
// The stages or accesses of a text such as "compute+transfer" or "shader-write".
uint32_t MaskOf(const std::string& text);

}  // namespace vkplay
