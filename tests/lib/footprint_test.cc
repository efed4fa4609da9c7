#include <gmock/gmock.h>

#include "lib/record/command.h"

namespace shaderlog {
namespace {

using ::testing::ElementsAre;

TEST(Footprint, TravelsWithItsCommandAndIsRefusedWhenCutShort) {
  const BufferPart part{7, "sums", 256, uint64_t{1} << 40};
  const auto footprint = std::make_shared<Footprint>(
      Footprint{{{BarrierKind::kPipeline, {1, 2}, {3, uint64_t{1} << 34}, part}, {BarrierKind::kHostWait}},
                {{part, DescriptorNumber{1, 2, 3}, {BufferUse::kRead, BufferUse::kAppend}}, {part}},
                {Unchecked::kAddress},
                9});
  const std::vector<Command> commands{{{0, 0, 0}, {}, footprint}, {{1, 0, 0}}, {{2, 0, 0}, {}, footprint}};
  std::string bytes;
  std::span<const Command> rest = commands;
  EncodeCommands(rest, bytes);
  EXPECT_EQ(DecodeCommands(bytes), commands);
  EXPECT_NE(commands[0], Command{commands[0].origin});

  bytes.clear();
  ByteWriter out(bytes);
  WriteFootprint(*footprint, out);
  for (size_t size = 0; size < bytes.size(); ++size) {
    ByteReader in(std::string_view(bytes).substr(0, size));
    EXPECT_THROW(ReadFootprint(in), Error) << size;
  }
}

TEST(Footprint, CountsWhatItHasNoRoomFor) {
  Footprint footprint;
  for (uint64_t stages = 0; stages < Footprint::kMaxListed + 2; ++stages) {
    footprint.Add(ListedBarrier{.source = {stages}});
    footprint.Add(UsedBuffer());
  }
  EXPECT_EQ(footprint.barriers.size(), Footprint::kMaxListed);
  EXPECT_EQ(footprint.omitted, 4);
}

TEST(Footprint, NamesBitsAsVulkanNumbersThem) {
  EXPECT_THAT((Scope{0x4100020800, 0}.StageNames()),
              ElementsAre("compute-shader", "0x20000", "copy", "pre-rasterization-shaders"));
  EXPECT_THAT((Scope{0, 0x400010040}.AccessNames()),
              ElementsAre("shader-write", "memory-write", "shader-storage-write"));
}

}  // namespace
}  // namespace shaderlog
