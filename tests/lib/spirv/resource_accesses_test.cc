#include "lib/spirv/resource_accesses.h"

#include <gmock/gmock.h>

#include "tests/lib/spirv/assembly.h"

namespace shaderlog::spirv {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// %one is a block { uint; uint[16]; uint[] } at binding 0, which claims to be read-only, and %many is an
// array of them at binding 1. %any is an index that isn't known.
ResourceAccesses AccessesWith(const std::string& body, const std::string& functions = "") {
  const Words code = Assemble(R"(
    OpCapability Shader
    OpCapability SampledBuffer
    OpCapability VariablePointersStorageBuffer
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpMemberDecorate %block 1 Offset 16
    OpMemberDecorate %block 2 Offset 80
    OpDecorate %fixed ArrayStride 4
    OpDecorate %rest ArrayStride 4
    OpDecorate %one NonWritable
    OpDecorate %one Binding 0
    OpDecorate %many Binding 1
    OpDecorate %view Binding 2
    OpDecorate %pictures Binding 3
    OpDecorate %pictures DescriptorSet 0
    OpDecorate %one DescriptorSet 0
    OpDecorate %many DescriptorSet 0
    OpDecorate %view DescriptorSet 0
    %void = OpTypeVoid
    %bool = OpTypeBool
    %signature = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %giving = OpTypeFunction %uint
    %true = OpConstantTrue %bool
    %c0 = OpConstant %uint 0
    %c1 = OpConstant %uint 1
    %c2 = OpConstant %uint 2
    %c16 = OpConstant %uint 16
    %any = OpSpecConstant %uint 0
    %fixed = OpTypeArray %uint %c16
    %rest = OpTypeRuntimeArray %uint
    %block = OpTypeStruct %uint %fixed %rest
    %blocks = OpTypeArray %block %c16
    %texels = OpTypeImage %uint Buffer 0 0 0 1 Unknown
    %to_texels = OpTypePointer UniformConstant %texels
    %picture = OpTypeImage %uint 2D 0 0 0 2 R32ui
    %album = OpTypeArray %picture %c16
    %to_picture = OpTypePointer UniformConstant %picture
    %to_album = OpTypePointer UniformConstant %album
    %taking = OpTypeFunction %void %to_picture
    %pair = OpTypeVector %uint 2
    %corner = OpConstantNull %pair
    %pictures = OpVariable %to_album UniformConstant
    %to_block = OpTypePointer StorageBuffer %block
    %to_blocks = OpTypePointer StorageBuffer %blocks
    %to_uint = OpTypePointer StorageBuffer %uint
    %one = OpVariable %to_block StorageBuffer
    %many = OpVariable %to_blocks StorageBuffer
    %view = OpVariable %to_texels UniformConstant
    %main = OpFunction %void None %signature
    %start = OpLabel
    )" + body + R"(
    OpReturn
    OpFunctionEnd
    )" + functions,
                              SPV_ENV_VULKAN_1_1);
  const Module module(code);
  return ResourceAccessesOf(module, EntryPoints(module).front());
}

std::vector<std::string> Described(const ResourceAccesses& found) {
  std::vector<std::string> texts;
  for (const ResourceAccess& access : found.accesses) {
    texts.push_back(fmt::format("{} {}[{}] {}..{}", kBufferUseNames[access.use], access.descriptor.binding,
                                access.descriptor.element, access.begin,
                                access.end == ResourceAccess::kNoEnd ? "" : std::to_string(access.end)));
  }
  return texts;
}

std::string Store(const std::string& path, const std::string& name = "%p") {
  return fmt::format("{0} = OpAccessChain %to_uint {1}\nOpStore {0} %c0\n", name, path);
}

TEST(ResourceAccesses, NarrowsByConstantIndicesAndIgnoresQualifiers) {
  EXPECT_THAT(Described(AccessesWith(Store("%one %c0"))), ElementsAre("write 0[0] 0..4"));
  EXPECT_THAT(Described(AccessesWith(Store("%one %c1 %c2"))), ElementsAre("write 0[0] 24..28"));
  EXPECT_THAT(Described(AccessesWith(Store("%one %c1 %any"))), ElementsAre("write 0[0] 16..80"));
  EXPECT_THAT(Described(AccessesWith(Store("%one %c2 %any"))), ElementsAre("write 0[0] 80.."));
  EXPECT_THAT(Described(AccessesWith(Store("%many %c2 %c2 %c1"))), ElementsAre("write 1[2] 84..88"));
}

TEST(ResourceAccesses, CountsNeitherAPointerNorALengthAsAnAccess) {
  EXPECT_THAT(AccessesWith("%p = OpAccessChain %to_uint %one %c0\n%n = OpArrayLength %uint %one 2").accesses,
              IsEmpty());
}

TEST(ResourceAccesses, KnowsAnAppendThoughItsIndexComesFromALaterFunction) {
  const std::string reserve = R"(
    %reserve = OpFunction %uint None %giving
    %begin = OpLabel
    %count = OpAccessChain %to_uint %one %c0
    %old = OpAtomicIAdd %uint %count %c1 %c0 %c1
    OpReturnValue %old
    OpFunctionEnd)";
  const std::string body = "%slot = OpFunctionCall %uint %reserve\n%at = OpIMul %uint %slot %c2\n" +
                           Store("%one %c2 %at") + Store("%one %c1 %any", "%q");
  EXPECT_THAT(Described(AccessesWith(body, reserve)),
              ElementsAre("write 0[0] 16..80", "atomic-write 0[0] 0..4", "append 0[0] 80.."));
}

TEST(ResourceAccesses, FollowsImagesIntoFunctions) {
  const std::string paint = R"(
    %paint = OpFunction %void None %taking
    %given = OpFunctionParameter %to_picture
    %begin = OpLabel
    %image = OpLoad %picture %given
    OpImageWrite %image %corner %c0
    OpReturn
    OpFunctionEnd)";
  const auto call = [](std::string_view index) {
    return fmt::format(
        "%p{0} = OpAccessChain %to_picture %pictures %{0}\n%r{0} = OpFunctionCall %void %paint %p{0}\n",
        index);
  };
  const ResourceAccesses found = AccessesWith(call("c2") + call("c0") + call("any"), paint);
  EXPECT_THAT(Described(found), ElementsAre("write 3[0] 0..", "write 3[2] 0.."));
  EXPECT_THAT(found.unchecked, ElementsAre(Unchecked::kDynamicIndex));
}

TEST(ResourceAccesses, TakesAComputedIndexToChooseAmongAllImagesOfAnArray) {
  const ResourceAccesses found = AccessesWith(
      "%p = OpAccessChain %to_picture %pictures %any\n%image = OpLoad %picture %p\nOpImageWrite %image "
      "%corner %c0");
  ASSERT_EQ(found.measures.size(), 1);
  EXPECT_EQ(found.measures[0].access.elements, 16);
  EXPECT_THAT(found.unchecked, IsEmpty());
}

TEST(ResourceAccesses, SharesItsMeasuresOutAmongComputedPlacesFirst) {
  std::string body = Store("%one %c0") + Store("%one %c1 %any", "%q");
  EXPECT_EQ(AccessesWith(body).measures.size(), 2);
  for (int i = 0; i < 40; ++i) body += Store("%one %c2 %any", fmt::format("%r{}", i));
  const ResourceAccesses found = AccessesWith(body);
  ASSERT_THAT(Described(found), ElementsAre("write 0[0] 0..4", "write 0[0] 16..80", "write 0[0] 80.."));
  const auto measures_of = [&](size_t access) {
    return std::ranges::count(found.measures, access, &Measure::part_of);
  };
  EXPECT_THAT((std::array{measures_of(0), measures_of(1), measures_of(2)}),
              ElementsAre(0, 1, ResourceAccesses::kMaxMeasures - 1));
}

TEST(ResourceAccesses, SaysWhatItCannotFollow) {
  const ResourceAccesses indexed = AccessesWith(Store("%many %any %c0"));
  EXPECT_THAT(indexed.accesses, IsEmpty());
  EXPECT_THAT(indexed.unchecked, ElementsAre(Unchecked::kDynamicIndex));
  EXPECT_THAT(AccessesWith("%either = OpSelect %to_block %true %one %one\n" + Store("%either %c0")).unchecked,
              ElementsAre(Unchecked::kPointer));
  EXPECT_THAT(AccessesWith("%image = OpLoad %texels %view").unchecked, ElementsAre(Unchecked::kTexels));
}

}  // namespace
}  // namespace shaderlog::spirv
