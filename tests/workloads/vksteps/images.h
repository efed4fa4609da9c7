// The steps that use storage images. These are p and q, each 8 by 8 texels with two layers and two levels.
// `p.layer1` and `p.level1` are parts of p. Where a step takes one level, `p` stands for its first.
#pragma once

#include <map>
#include <string>

#include "tests/workloads/vksteps/props.h"

namespace vkplay {

class Images {
 public:
  explicit Images(Props& props) : props_(props) {}

  // Returns whether the step is one of them.
  bool Take(VkCommandBuffer commands, const std::string& step, const Words& words, bool uses_second_api);

 private:
  struct Part {
    VkImageSubresourceLayers layers() const {
      return {range.aspectMask, range.baseMipLevel, range.baseArrayLayer, 1};
    }

    VkImage image;
    VkImageSubresourceRange range;
  };

  // The first use of an image makes it, and puts it into the general layout.
  Part Find(VkCommandBuffer commands, const std::string& name);
  void Dispatch(VkCommandBuffer commands, const std::string& shader, const Words& words);
  static void Synchronize(VkCommandBuffer commands, const Words& masks, const Part& part,
                          VkImageLayout old_layout, bool uses_second_api);
  static void Copy(VkCommandBuffer commands, const Part& from, const Part& to, bool uses_second_api);
  static void Blit(VkCommandBuffer commands, const Part& from, const Part& to, bool uses_second_api);

  Props& props_;
  std::map<std::string, VkImage> images_;
};

}  // namespace vkplay
