// What the check for unset values decides before a shader runs. tests/e2e/test_check_uninit.py runs shaders.
#include <gmock/gmock.h>

#include "tests/lib/spirv/assembly.h"

namespace shaderlog::spirv {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Has %out, a pointer into a buffer, and the boolean %maybe.
Source WithOutput(const std::string& globals, const std::string& locals, const std::string& body) {
  return {.annotations = R"(OpName %x "x"
                            OpDecorate %buffer DescriptorSet 0
                            OpDecorate %buffer Binding 0
                            OpDecorate %block BufferBlock
                            OpMemberDecorate %block 0 Offset 0)",
          .globals = R"(%block = OpTypeStruct %uint
                        %to_block = OpTypePointer Uniform %block
                        %to_out = OpTypePointer Uniform %uint
                        %local = OpTypePointer Function %uint
                        %private = OpTypePointer Private %uint
                        %shared = OpTypePointer Workgroup %uint
                        %zero = OpConstantNull %uint
                        %buffer = OpVariable %to_block Uniform
                        )" +
                     globals,
          .body = locals + R"(
                     %out = OpAccessChain %to_out %buffer %u0
                     %first = OpLoad %uint %out
                     %maybe = OpIEqual %bool %first %u1
                     )" +
                  body};
}

constexpr const char* kOutputX = "\n %got = OpLoad %uint %x\n OpStore %out %got";

Instrumented CheckedForUnset(const Source& source) {
  Probes probes;
  probes.checks.Add(Check::kUninit);
  return Rewrite(source.Code(), {}, probes);
}

std::vector<std::string> UnsetSites(const Source& source) {
  const Instrumented result = CheckedForUnset(source);
  EXPECT_EQ(result.skipped_why, "");
  std::vector<std::string> formats;
  for (const Site& site : result.sites) {
    if (site.check()) formats.push_back(site.format.text());
  }
  return formats;
}

std::string EitherWay(std::string_view then, std::string_view otherwise) {
  return fmt::format(R"(OpSelectionMerge %merge None
                        OpBranchConditional %maybe %then %else
                        %then = OpLabel
                        {}
                        OpBranch %merge
                        %else = OpLabel
                        {}
                        OpBranch %merge
                        %merge = OpLabel
                        )",
                     then, otherwise);
}

TEST(Uninit, AVariableThatEveryPathSetsNeedsNoShadow) {
  const std::string local = "%x = OpVariable %local Function";
  EXPECT_THAT(UnsetSites(WithOutput("", local, EitherWay("OpStore %x %u1", "OpStore %x %u2") + kOutputX)),
              IsEmpty());
  EXPECT_THAT(UnsetSites(WithOutput("", local + " %u1", kOutputX)), IsEmpty());
  EXPECT_THAT(UnsetSites(WithOutput("", local, EitherWay("OpStore %x %u1", "") + kOutputX)),
              ElementsAre(HasSubstr("read of x")));
}

TEST(Uninit, ACopyFromMemoryToABufferIsAnEffect) {
  EXPECT_THAT(UnsetSites(WithOutput("", "%x = OpVariable %local Function", "OpCopyMemory %out %x")),
              ElementsAre(HasSubstr("read of x, which leaves the shader")));
}

TEST(Uninit, AssignmentsCountAcrossCalls) {
  const std::string functions = R"(%x = OpVariable %private Private
                                   %set = OpFunction %void None %action
                                   %set_start = OpLabel
                                   OpStore %x %u1
                                   OpReturn
                                   OpFunctionEnd
                                   %use = OpFunction %void None %action
                                   %use_start = OpLabel
                                   %at = OpAccessChain %to_out %buffer %u0
                                   %got = OpLoad %uint %x
                                   OpStore %at %got
                                   OpReturn
                                   OpFunctionEnd)";
  const std::string set = "%a = OpFunctionCall %void %set\n", use = "%b = OpFunctionCall %void %use\n";
  EXPECT_THAT(UnsetSites(WithOutput(functions, "", set + use)), IsEmpty());
  EXPECT_THAT(UnsetSites(WithOutput(functions, "", use + set + "%c = OpFunctionCall %void %use")),
              ElementsAre(HasSubstr("read of x")));
}

TEST(Uninit, AVectorThatIsBuiltOnAnUndefIsSetOnceEachComponentIs) {
  const auto building = [](std::string_view last) {
    return WithOutput("%pair = OpTypeVector %uint 2\n %undef = OpUndef %pair", "",
                      fmt::format(R"(%half = OpCompositeInsert %pair %first %undef 0
                                     %x = OpCompositeInsert %pair %first %half {}
                                     %twice = OpIAdd %pair %x %x
                                     %got = OpCompositeExtract %uint %twice 1
                                     OpStore %out %got)",
                                  last));
  };
  EXPECT_THAT(UnsetSites(building("1")), IsEmpty());
  EXPECT_THAT(UnsetSites(building("0")), testing::Contains(HasSubstr("read of x.y")));
}

TEST(Uninit, WorkgroupMemoryThatIsZeroedGetsNoShadowAndNoBarrier) {
  const std::string variable = "%x = OpVariable %shared Workgroup";
  for (const Source& zeroed : {WithOutput(variable + " %zero", "", kOutputX),
                               WithOutput(variable, "", EitherWay("OpStore %x %zero", "") + kOutputX)}) {
    EXPECT_THAT(UnsetSites(zeroed), IsEmpty());
    EXPECT_THAT(Disassemble(CheckedForUnset(zeroed).code), testing::Not(HasSubstr("OpControlBarrier")));
  }
  EXPECT_THAT(UnsetSites(WithOutput(variable, "", kOutputX)), ElementsAre(HasSubstr("read of x")));
}

TEST(Uninit, AliasedMemoryCountsAsSetAndIsSkipped) {
  const Source twice =
      WithOutput(R"(%takes_two = OpTypeFunction %void %local %local
                                     %put = OpFunction %void None %takes_two
                                     %one = OpFunctionParameter %local
                                     %other = OpFunctionParameter %local
                                     %put_start = OpLabel
                                     OpStore %one %u1
                                     %seen = OpLoad %uint %other
                                     %at = OpAccessChain %to_out %buffer %u0
                                     OpStore %at %seen
                                     OpReturn
                                     OpFunctionEnd)",
                 "%x = OpVariable %local Function", "%call = OpFunctionCall %void %put %x %x");
  const Source blocks{
      .capabilities = R"(OpCapability WorkgroupMemoryExplicitLayoutKHR
                                         OpExtension "SPV_KHR_workgroup_memory_explicit_layout")",
      .entry = "OpEntryPoint GLCompute %main \"main\" %a %b\n OpExecutionMode %main LocalSize 4 1 1",
      .annotations = R"(OpDecorate %block Block
                                        OpMemberDecorate %block 0 Offset 0
                                        OpDecorate %a Aliased
                                        OpDecorate %b Aliased)",
      .globals = R"(%block = OpTypeStruct %uint
                                    %to_block = OpTypePointer Workgroup %block
                                    %to_word = OpTypePointer Workgroup %uint
                                    %a = OpVariable %to_block Workgroup
                                    %b = OpVariable %to_block Workgroup)",
      .body = R"(%in_a = OpAccessChain %to_word %a %u0
                                 %in_b = OpAccessChain %to_word %b %u0
                                 OpStore %in_a %u1
                                 %got = OpLoad %uint %in_b
                                 %call = OpExtInst %void %printf 1 %format %got)",
      .environment = SPV_ENV_VULKAN_1_3};
  for (const auto& [source, why] : {std::pair{&twice, "passed twice"}, {&blocks, "laid out in blocks"}}) {
    const Instrumented result = CheckedForUnset(*source);
    EXPECT_THAT(result.skipped_why, HasSubstr(why));
    EXPECT_TRUE(
        std::ranges::none_of(result.sites, [](const Site& site) { return site.check().has_value(); }));
  }
}

}  // namespace
}  // namespace shaderlog::spirv
