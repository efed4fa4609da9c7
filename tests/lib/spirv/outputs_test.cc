#include "lib/spirv/outputs.h"

#include <gmock/gmock.h>

#include "tests/lib/spirv/assembly.h"

namespace shaderlog::spirv {
namespace {

using ::testing::HasSubstr;

// Binding 0 is a block that `types` ends with, and binding 1 a single word. Neither has names.
Outputs OutputsWith(const std::string& decorations, const std::string& types, const std::string& body) {
  const Words code = Assemble(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 8 4 1
    OpDecorate %block BufferBlock
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %single BufferBlock
    OpMemberDecorate %single 0 Offset 0
    OpDecorate %first DescriptorSet 2
    OpDecorate %first Binding 0
    OpDecorate %second DescriptorSet 2
    OpDecorate %second Binding 1
    )" + decorations + R"(
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    )" + types + R"(
    %single = OpTypeStruct %uint
    %to_block = OpTypePointer Uniform %block
    %to_single = OpTypePointer Uniform %single
    %to_uint = OpTypePointer Uniform %uint
    %first = OpVariable %to_block Uniform
    %second = OpVariable %to_single Uniform
    %main = OpFunction %void None %signature
    %start = OpLabel
    %word = OpAccessChain %to_uint %second %zero
    )" + body + R"(
    OpReturn
    OpFunctionEnd)");
  const Module module(code);
  return OutputsOf(module, EntryPoints(module).front());
}

TEST(Outputs, ListsOnlyTheBuffersThatAreWritten) {
  const auto written = [](const std::string& body) {
    return OutputsWith("OpDecorate %words ArrayStride 4",
                       "%words = OpTypeRuntimeArray %uint\n%block = OpTypeStruct %words",
                       "%element = OpAccessChain %to_uint %first %zero %one\n" + body);
  };
  EXPECT_TRUE(written("%value = OpAtomicLoad %uint %word %one %zero").buffers.empty());

  const Outputs copy = written("%value = OpLoad %uint %word\nOpStore %element %value");
  ASSERT_EQ(copy.buffers.size(), 1);
  EXPECT_EQ(copy.buffers[0].set, 2);
  EXPECT_EQ(copy.buffers[0].element->layout.format.text(), "value=%u");
  EXPECT_EQ(copy.group_size[1].value, 4);

  const Outputs counter =
      written("%alias = OpCopyObject %to_uint %word\n%old = OpAtomicIAdd %uint %alias %one %zero %one");
  ASSERT_EQ(counter.buffers.size(), 1);
  EXPECT_EQ(counter.buffers[0].binding, 1);
  EXPECT_THAT(counter.buffers[0].problem, HasSubstr("doesn't end with an array"));
}

TEST(Outputs, CutsShortAnElementThatNoRecordHolds) {
  const Outputs outputs = OutputsWith(
      "OpDecorate %many ArrayStride 8\nOpDecorate %items ArrayStride 8000000\nOpMemberDecorate %item 0 "
      "Offset 0",
      R"(%million = OpConstant %uint 1000000
         %many = OpTypeArray %uint %million
         %item = OpTypeStruct %many
         %items = OpTypeRuntimeArray %item
         %block = OpTypeStruct %items)",
      "%element = OpAccessChain %to_uint %first %zero %zero %zero %zero\nOpStore %element %one");
  const ReflectedElement& element = outputs.buffers.at(0).element.value();
  EXPECT_TRUE(element.is_cut_short);
  EXPECT_EQ(element.layout.format.arguments().back().name, "field0[239]");
  EXPECT_EQ(element.layout.offsets.back(), 239 * 8);
}

}  // namespace
}  // namespace shaderlog::spirv
