#include "lib/spirv/buffer_accesses.h"

#include <gmock/gmock.h>

#include "tests/lib/spirv/assembly.h"

namespace shaderlog::spirv {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// %one is a block { uint; uint[16]; uint[] } at binding 0, which claims to be read-only, and %many is an
// array of them at binding 1. %any is an index that isn't known.
BufferAccesses AccessesWith(const std::string& body, const std::string& functions = "") {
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
  return BufferAccessesOf(module, EntryPoints(module).front());
}

std::vector<std::string> Described(const BufferAccesses& found) {
  std::vector<std::string> texts;
  for (const BufferAccess& access : found.accesses) {
    texts.push_back(fmt::format("{} {}[{}] {}..{}", kBufferUseNames[access.use], access.descriptor.binding,
                                access.descriptor.element, access.begin,
                                access.end == BufferAccess::kNoEnd ? "" : std::to_string(access.end)));
  }
  return texts;
}

std::string Store(const std::string& path, const std::string& name = "%p") {
  return fmt::format("{0} = OpAccessChain %to_uint {1}\nOpStore {0} %c0\n", name, path);
}

TEST(BufferAccesses, NarrowsByConstantIndicesAndIgnoresQualifiers) {
  EXPECT_THAT(Described(AccessesWith(Store("%one %c0"))), ElementsAre("write 0[0] 0..4"));
  EXPECT_THAT(Described(AccessesWith(Store("%one %c1 %c2"))), ElementsAre("write 0[0] 24..28"));
  EXPECT_THAT(Described(AccessesWith(Store("%one %c1 %any"))), ElementsAre("write 0[0] 16..80"));
  EXPECT_THAT(Described(AccessesWith(Store("%one %c2 %any"))), ElementsAre("write 0[0] 80.."));
  EXPECT_THAT(Described(AccessesWith(Store("%many %c2 %c2 %c1"))), ElementsAre("write 1[2] 84..88"));
}

TEST(BufferAccesses, CountsNeitherAPointerNorALengthAsAnAccess) {
  EXPECT_THAT(AccessesWith("%p = OpAccessChain %to_uint %one %c0\n%n = OpArrayLength %uint %one 2").accesses,
              IsEmpty());
}

TEST(BufferAccesses, KnowsAnAppendThoughItsIndexComesFromALaterFunction) {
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

TEST(BufferAccesses, SaysWhatItCannotFollow) {
  const BufferAccesses indexed = AccessesWith(Store("%many %any %c0"));
  EXPECT_THAT(indexed.accesses, IsEmpty());
  EXPECT_THAT(indexed.unchecked, ElementsAre(Unchecked::kDynamicIndex));
  EXPECT_THAT(AccessesWith("%either = OpSelect %to_block %true %one %one\n" + Store("%either %c0")).unchecked,
              ElementsAre(Unchecked::kPointer));
  EXPECT_THAT(AccessesWith("%image = OpLoad %texels %view").unchecked, ElementsAre(Unchecked::kTexels));
}

}  // namespace
}  // namespace shaderlog::spirv
