// Holds PushState against the specification: "Push Constant Updates", and the valid usage of
// vkCmdPushConstants.
#include "agent/layer/commands/push_state.h"
#include "lib/base/bytes.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <random>

namespace shaderlog::agent {

namespace {

using Ranges = std::vector<VkPushConstantRange>;

constexpr uint32_t kPushWords = 8;
constexpr std::array kPushStages{VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_FRAGMENT_BIT,
                                 VK_SHADER_STAGE_COMPUTE_BIT};
constexpr VkShaderStageFlags kDrawStages = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;
constexpr uint64_t kSlotAddress = 0xAAAA'AAAA'AAAA'AAAA;

VkShaderStageFlags StagesAt(const Ranges& ranges, uint32_t word) {
  VkShaderStageFlags stages = 0;
  for (const VkPushConstantRange& range : ranges) {
    if (word * 4 >= range.offset && word * 4 < range.offset + range.size) stages |= range.stageFlags;
  }
  return stages;
}

// A command buffer's push constants. Some drivers keep one array for all stages.
struct PushModel {
  struct Value {
    std::string layout;  // The bytes of its ranges.
    uint32_t word = 0;
  };

  void Push(const Ranges& layout, VkShaderStageFlags stages, uint32_t offset, uint32_t size,
            const void* data) {
    for (uint32_t i = 0; i < size / 4; ++i) {
      EXPECT_EQ(stages, StagesAt(layout, offset / 4 + i))
          << "a push must name exactly the stages of its ranges";
      Value value{std::string(AsBytes(layout))};
      std::memcpy(&value.word, static_cast<const char*>(data) + i * 4, 4);
      for (const VkShaderStageFlagBits stage : kPushStages) {
        if ((stages & stage) != 0 || shares_stages) values[{stage, offset / 4 + i}] = value;
      }
    }
  }

  // Returns nothing if a shader with this layout may not read that word.
  std::optional<uint32_t> Read(const Ranges& layout, VkShaderStageFlags stages, uint32_t word) const {
    std::optional<uint32_t> read;
    for (const VkShaderStageFlagBits stage : kPushStages) {
      if ((stages & stage) == 0) continue;
      const auto value = values.find({stage, word});
      if (value == values.end() || value->second.layout != AsBytes(layout)) return std::nullopt;
      read = value->second.word;
    }
    return read;
  }

  bool shares_stages = false;
  std::map<std::pair<VkShaderStageFlagBits, uint32_t>, Value> values;
};

// The driver below the layer. A layout is its Ranges, and a command buffer is its PushModel.
DeviceFunctions ModelFunctions() {
  DeviceFunctions functions([](VkDevice, const char*) -> PFN_vkVoidFunction { return nullptr; },
                            VK_NULL_HANDLE);
  functions.CreatePipelineLayout = [](VkDevice, const VkPipelineLayoutCreateInfo* info,
                                      const VkAllocationCallbacks*, VkPipelineLayout* layout) {
    *layout = reinterpret_cast<VkPipelineLayout>(
        new Ranges(info->pPushConstantRanges, info->pPushConstantRanges + info->pushConstantRangeCount));
    return VK_SUCCESS;
  };
  functions.DestroyPipelineLayout = [](VkDevice, VkPipelineLayout layout, const VkAllocationCallbacks*) {
    delete reinterpret_cast<Ranges*>(layout);
  };
  functions.CmdPushConstants = [](VkCommandBuffer commands, VkPipelineLayout layout,
                                  VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                                  const void* data) {
    reinterpret_cast<PushModel*>(commands)->Push(*reinterpret_cast<Ranges*>(layout), stages, offset, size,
                                                 data);
  };
  return functions;
}

// Records each command twice: as the program would without the layer, and through it.
class PushStateTest : public testing::TestWithParam<bool> {
 protected:
  void Push(const Ranges& layout, uint32_t first, const std::vector<uint32_t>& words) {
    const auto size = static_cast<uint32_t>(words.size() * 4);
    bare_.Push(layout, StagesAt(layout, first), first * 4, size, words.data());
    state_.Push(*layouts_.For(layout), StagesAt(layout, first), first * 4, size, words.data());
  }

  void Forget() {
    bare_.values.clear();
    below_.values.clear();
    state_.Forget();
  }

  // Returns how many words the work's shaders could read.
  int Work(const Ranges& layout, VkShaderStageFlags stages, bool logs) {
    const PushLayout& widened = *layouts_.For(layout);
    const Ranges widened_ranges(widened.ranges().begin(), widened.ranges().end());
    state_.PrepareFor(widened);
    if (logs) state_.PushSlotAddress(widened, kSlotAddress);
    int readable = 0;
    for (uint32_t word = 0; word < kPushWords; ++word) {
      const bool has_address = logs && word >= kPushWords - 2;
      if (has_address) {
        EXPECT_EQ(below_.Read(widened_ranges, stages, word), static_cast<uint32_t>(kSlotAddress));
      }
      const VkShaderStageFlags readers = StagesAt(layout, word) & stages;
      const std::optional<uint32_t> wanted = bare_.Read(layout, StagesAt(layout, word), word);
      if (readers == 0 || !wanted) continue;
      ++readable;
      EXPECT_EQ(state_.words()[word], wanted) << "in the copy behind the slot, word " << word;
      if (!has_address) {
        EXPECT_EQ(below_.Read(widened_ranges, readers, word), wanted) << "word " << word;
      }
    }
    if (logs) state_.UndoSlotAddress(widened);
    return readable;
  }

  const DeviceFunctions functions_ = ModelFunctions();
  const Driver driver_{
      VK_NULL_HANDLE,
      functions_,
      {.push_constant_bytes = kPushWords * 4, .stages = kDrawStages | VK_SHADER_STAGE_COMPUTE_BIT}};
  PushLayouts layouts_{driver_};
  PushModel bare_;
  PushModel below_{.shares_stages = GetParam()};
  PushState state_{reinterpret_cast<VkCommandBuffer>(&below_), kPushWords * 4};
};

TEST_P(PushStateTest, ADrawThatLogsLeavesTheTailToALaterDispatch) {
  const Ranges compute{{VK_SHADER_STAGE_COMPUTE_BIT, kPushWords * 4 - 16, 16}};
  const Ranges graphics{{VK_SHADER_STAGE_VERTEX_BIT, 0, 4}};
  Push(compute, kPushWords - 4, {39, 40, 41, 42});
  Push(graphics, 0, {7});
  EXPECT_EQ(Work(graphics, kDrawStages, true), 1);
  EXPECT_EQ(Work(compute, VK_SHADER_STAGE_COMPUTE_BIT, false), 4);
  EXPECT_EQ(Work(graphics, kDrawStages, false), 1);
}

Ranges RandomRanges(std::mt19937& random) {
  Ranges ranges;
  for (const VkShaderStageFlagBits stage : kPushStages) {
    const uint32_t choice = random() % 4;
    const auto first = static_cast<uint32_t>(random() % kPushWords);
    const auto words = static_cast<uint32_t>(1 + random() % (kPushWords - first));
    if (choice == 0 && !ranges.empty()) ranges.back().stageFlags |= stage;
    if (choice >= 2) ranges.push_back({stage, first * 4, words * 4});
  }
  return ranges;
}

TEST_P(PushStateTest, ShadersReadWhatTheyWouldWithoutTheLayer) {
  std::mt19937 random(1);
  int readable = 0;
  for (int recording = 0; recording < 300 && !HasFailure(); ++recording) {
    Forget();
    const std::array layouts{RandomRanges(random), RandomRanges(random), RandomRanges(random)};
    for (uint32_t step = 0; step < 40; ++step) {
      SCOPED_TRACE(testing::Message() << "recording " << recording << ", step " << step);
      const Ranges& layout = layouts[random() % layouts.size()];
      const auto first = static_cast<uint32_t>(random() % kPushWords);
      if (StagesAt(layout, first) == 0 || random() % 3 == 0) {
        const VkShaderStageFlags stages =
            random() % 2 == 0 ? kDrawStages : VkShaderStageFlags{VK_SHADER_STAGE_COMPUTE_BIT};
        readable += Work(layout, stages, random() % 2 == 0);
        continue;
      }
      std::vector<uint32_t> words{static_cast<uint32_t>(random())};
      while (StagesAt(layout, first + static_cast<uint32_t>(words.size())) == StagesAt(layout, first) &&
             random() % 4 != 0)
        words.push_back(static_cast<uint32_t>(random()));
      Push(layout, first, words);
    }
  }
  EXPECT_GT(readable, 1000);
}

INSTANTIATE_TEST_SUITE_P(WhetherStagesShareTheirValues, PushStateTest, testing::Bool());

}  // namespace

}  // namespace shaderlog::agent
