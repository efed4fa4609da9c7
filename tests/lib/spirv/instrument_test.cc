#include <gmock/gmock.h>

#include <map>
#include <set>

#include "lib/packet/packet.h"
#include "lib/spirv/printf_pass.h"
#include "lib/spirv/push_block.h"
#include "tests/lib/spirv/assembly.h"

namespace shaderlog::spirv {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

constexpr const char* kFragment =
    "OpEntryPoint Fragment %main \"main\"\n OpExecutionMode %main OriginUpperLeft";

void ExpectValidAndRepeatable(const Module& module, EntryPoint entry, const Target& target) {
  const Instrumented result = Instrument(module, entry, target, 7);
  EXPECT_EQ(ValidationErrors(result.code), "");
  EXPECT_EQ(result.code, Instrument(module, entry, target, 7).code);
  EXPECT_EQ(result.sites.size(), CountPrintfs(module, entry));
  const Module rewritten(result.code);
  EXPECT_EQ(EntryPoints(rewritten).size(), 1);
  EXPECT_TRUE(rewritten.Imports("NonSemantic.DebugPrintf").empty());
  EXPECT_EQ(rewritten.HasCapability(spv::CapabilityGroupNonUniformBallot), target.subgroups);
}

TEST(Instrument, KeepsEveryWorkloadValid) {
  ForEachWorkload([](const Module& module, EntryPoint entry) {
    ExpectValidAndRepeatable(module, entry, {});
    ExpectValidAndRepeatable(module, entry, {.subgroups = false, .device_scope = false});
    ExpectValidAndRepeatable(module, entry,
                             {.push_constant_bytes = 16, .per_sample = true, .primitive_id = true});
    EXPECT_EQ(ValidationErrors(MovePushConstants(module, entry, {.push_constant_bytes = 16})), "");
  });
}

TEST(Instrument, DescribesSites) {
  const Words code = Source{.format = "warn: n=%u %v4f",
                            .annotations = R"(%file = OpString "blur.comp")",
                            .globals = "%ones = OpConstantComposite %vec4 %f1 %f1 %f1 %f1",
                            .body = R"(OpLine %file 14 0
                                       %a = OpExtInst %void %printf 1 %format %u1 %ones
                                       OpNoLine
                                       %b = OpExtInst %void %printf 1 %format %file)"}
                         .Code();
  const Module module(code);
  const auto sites = Instrument(module, EntryPoints(module)[0], {}, (1U << kSiteKeyBits) - 1).sites;
  ASSERT_EQ(sites.size(), 2);
  EXPECT_EQ(sites[0].source, (SourceLine{"blur.comp", 14}));
  EXPECT_EQ(sites[0].level, Level::kWarn);
  EXPECT_EQ(sites[0].words(), 5);
  EXPECT_EQ(sites[1].source, SourceLine{});
  EXPECT_EQ(sites[1].format.arguments()[0].type.kind, ScalarKind::kOpaque);
  EXPECT_EQ(sites[1].key, 0) << "keys wrap";
}

TEST(Instrument, CountsAndLogsOnlyThePrintfsThatTheEntryPointReaches) {
  const Words code = Source{.globals = R"(%called = OpFunction %void None %action
                                          %called_start = OpLabel
                                          %a = OpExtInst %void %printf 1 %format
                                          OpReturn
                                          OpFunctionEnd
                                          %unused = OpFunction %void None %action
                                          %unused_start = OpLabel
                                          %b = OpExtInst %void %printf 1 %format
                                          OpReturn
                                          OpFunctionEnd)",
                            .body = R"(%once = OpFunctionCall %void %called
                                       %twice = OpFunctionCall %void %called
                                       %c = OpExtInst %void %printf 1 %format)"}
                         .Code();
  const Module module(code);
  EXPECT_EQ(CountPrintfs(module, EntryPoints(module)[0]), 2);
  EXPECT_EQ(Rewrite(code).sites.size(), 2);
}

TEST(Instrument, JoinsALeadInToTheNextPrintf) {
  const auto sites = Rewrite(Source{.format = "n=%u",
                                    .annotations = R"(%lead = OpString "error: >>")",
                                    .body = R"(%a = OpExtInst %void %printf 1 %lead
                                               %b = OpExtInst %void %printf 1 %format %u1)"}
                                 .Code())
                         .sites;
  ASSERT_EQ(sites.size(), 1);
  EXPECT_EQ(sites[0].format.text(), "error: n=%u");
  EXPECT_EQ(sites[0].level, Level::kError);
}

TEST(Instrument, ArgumentsPastTheLimitAreOpaque) {
  Source source{.globals = "%ones = OpConstantComposite %vec4 %f1 %f1 %f1 %f1"};
  for (int i = 0; i < 61; ++i) source.body += " %ones";
  const Site site = Rewrite(source.Code()).sites.at(0);
  EXPECT_EQ(site.words(), kMaxRecordWords);
  EXPECT_EQ(site.format.arguments().back().type.kind, ScalarKind::kOpaque);
}

TEST(Instrument, AsksWhetherADemotedInvocationIsAHelper) {
  Source source{.entry = kFragment};
  EXPECT_THAT(Disassemble(Rewrite(source.Code()).code), HasSubstr("BuiltIn HelperInvocation"));

  source.capabilities = "OpCapability DemoteToHelperInvocation";
  source.body = "OpDemoteToHelperInvocation\n" + source.body;
  source.environment = SPV_ENV_VULKAN_1_3;
  const std::string text = Disassemble(Rewrite(source.Code()).code);
  EXPECT_THAT(text, HasSubstr("OpIsHelperInvocationEXT"));
  EXPECT_THAT(text, Not(HasSubstr("BuiltIn HelperInvocation")));
}

TEST(Instrument, UsesTheShadersOwnSignedBuiltIn) {
  const Source source{.entry = R"(OpEntryPoint Vertex %main "main" %index)",
                      .annotations = "OpDecorate %index BuiltIn VertexIndex",
                      .globals = "%input = OpTypePointer Input %int\n %index = OpVariable %input Input"};
  const std::string text = Disassemble(Rewrite(source.Code(), {.multiview = true}).code);
  EXPECT_THAT(text, HasSubstr("BuiltIn VertexIndex"));
  EXPECT_EQ(text.find("BuiltIn VertexIndex"), text.rfind("BuiltIn VertexIndex"));
  EXPECT_THAT(text, HasSubstr("BuiltIn ViewIndex"));
}

// VUID-ViewIndex-ViewIndex-04401.
TEST(Instrument, AddsTheViewIndexOnlyWhereVulkanAllowsIt) {
  const std::set allowed{Stage::kVertex,   Stage::kTessControl, Stage::kTessEval,
                         Stage::kGeometry, Stage::kFragment,    Stage::kMesh};
  Probes probes{.trace = true};
  probes.checks.Add("all");
  std::map<Stage, bool> has_view;
  ForEachWorkload([&](const Module& module, EntryPoint entry) {
    if (has_view.contains(entry.stage()) || module.HasCapability(spv::CapabilityMultiView)) return;
    const Words code = Instrument(module, entry, {.multiview = true}, 0, probes).code;
    has_view[entry.stage()] = Disassemble(code).find("BuiltIn ViewIndex") != std::string::npos;
  });
  EXPECT_EQ(has_view.size(), 14) << "every stage";
  for (const auto& [stage, has] : has_view) EXPECT_EQ(has, allowed.contains(stage)) << kStageNames[stage];
}

TEST(Instrument, AddsThePrimitiveIdOnlyWhereTheInputsLeaveRoom) {
  const auto has_primitive = [](uint32_t location, const Target& target) {
    const Source source{
        .entry = "OpEntryPoint Fragment %main \"main\" %in\n OpExecutionMode %main OriginUpperLeft",
        .annotations = fmt::format("OpDecorate %in Location {}", location),
        .globals = R"(%matrix = OpTypeMatrix %vec4 3
                                      %array = OpTypeArray %matrix %u2
                                      %pointer = OpTypePointer Input %array
                                      %in = OpVariable %pointer Input)"};
    const Instrumented result = Rewrite(source.Code(), target);
    EXPECT_EQ(Module(result.code).HasCapability(spv::CapabilityGeometry), result.sites[0].fragment.primitive);
    return result.sites[0].fragment.primitive;
  };
  EXPECT_FALSE(has_primitive(0, {}));
  EXPECT_TRUE(has_primitive(8, {.primitive_id = true}));
  EXPECT_FALSE(has_primitive(9, {.primitive_id = true}));
  EXPECT_TRUE(has_primitive(9, {.primitive_id = true, .fragment_input_components = 128}));
}

// A geometry shader needn't write what the fragment shader declares but never reads.
TEST(Instrument, TakesTheShadersOwnPrimitiveIdOnlyIfItReadsIt) {
  for (const bool reads : {false, true}) {
    Source source{.capabilities = "OpCapability Tessellation",
                  .entry = "OpEntryPoint Fragment %main \"main\" %id\n OpExecutionMode %main OriginUpperLeft",
                  .annotations = "OpDecorate %id BuiltIn PrimitiveId\n OpDecorate %id Flat",
                  .globals = "%pointer = OpTypePointer Input %int\n %id = OpVariable %pointer Input"};
    if (reads) source.body += "\n %value = OpLoad %int %id";
    const Instrumented result = Rewrite(source.Code());
    EXPECT_EQ(result.sites[0].fragment, (FragmentFields{.depth = true, .primitive = reads}));
    EXPECT_FALSE(Module(result.code).HasCapability(spv::CapabilityGeometry));
  }
}

TEST(Instrument, FollowsAFunctionThatIsAnOperandUnlessItIsAnEntryPoint) {
  for (const bool is_entry : {false, true}) {
    Source source{.globals = R"(%other = OpFunction %void None %action
                                %other_start = OpLabel
                                %call = OpExtInst %void %printf 1 %format
                                OpReturn
                                OpFunctionEnd)",
                  .body = ""};
    if (is_entry) source.entry = R"(OpEntryPoint Vertex %other "other")" + ("\n" + source.entry);
    Words code = source.Code();
    const Id other = Module(code).part(Part::kFunctions).front()[1];
    code.insert(code.end() - 2, {2 << spv::WordCountShift | 0xFFF0, other});
    const Module module(code);
    EXPECT_EQ(CountPrintfs(module, FindEntryPoint(module, "main", {})), is_entry ? 0 : 1);
  }
}

TEST(Instrument, PassesUnknownInstructionsThrough) {
  Words code = Source{}.Code();
  const Words unknown{3 << spv::WordCountShift | 0xFFF0, 0xDEADBEEF, 0xFEEDFACE};
  code.insert(code.end() - 2, unknown.begin(), unknown.end());
  const Module module(code);
  Words result = Instrument(module, EntryPoints(module)[0], {}, 0).code;
  const auto found = std::search(result.begin(), result.end(), unknown.begin(), unknown.end());
  ASSERT_NE(found, result.end());
  result.erase(found, found + 3);
  EXPECT_EQ(ValidationErrors(result), "");
}

TEST(Instrument, RefusesEveryTruncation) {
  const Words code = Workload("hello.spv");
  for (size_t words = 0; words < code.size(); ++words) {
    const Words cut(code.begin(), code.begin() + static_cast<ptrdiff_t>(words));
    EXPECT_THROW(Rewrite(cut), Error) << words;
  }
}

TEST(Instrument, NamesTheEntryPointsThatThereAre) {
  const Words code = Source{}.Code();
  EXPECT_THAT([&] { FindEntryPoint(Module(code), "other", Stage::kCompute); },
              ThrowsMessage<Error>("the module has no compute entry point 'other'; it has: main"));
}

// A block whose members are a uint, and a %last at `offset`.
Source Pushing(const std::string& last, uint32_t offset, const std::string& annotations = "") {
  return {.annotations = fmt::format(R"(OpDecorate %Push Block
                                        OpMemberDecorate %Push 0 Offset 0
                                        OpMemberDecorate %Push 1 Offset {}
                                        {})",
                                     offset, annotations),
          .globals = last + R"(
                     %Push = OpTypeStruct %uint %last
                     %to_block = OpTypePointer PushConstant %Push
                     %to_last = OpTypePointer PushConstant %last
                     %to_local_block = OpTypePointer Function %Push
                     %to_local_last = OpTypePointer Function %last
                     %push = OpVariable %to_block PushConstant)",
          .body = R"(%pointer = OpAccessChain %to_last %push %u1
                     %value = OpLoad %last %pointer
                     %call = OpExtInst %void %printf 1 %format)"};
}

bool ReadsTail(const Source& source) {
  const Words code = source.Code();
  const Module module(code);
  Rewrite(code);
  return ReadsPushTail(module, EntryPoints(module)[0], {});
}

constexpr const char* kPair = "%last = OpTypeVector %uint 2";

TEST(PushBlock, MovesOnlyWhatReachesTheTail) {
  EXPECT_FALSE(ReadsTail(Pushing(kPair, 112)));
  EXPECT_TRUE(ReadsTail(Pushing(kPair, 116)));
  EXPECT_THAT(Disassemble(Rewrite(Pushing(kPair, 120).Code()).code),
              ContainsRegex("OpAccessChain %_ptr_PhysicalStorageBuffer_v2uint"));

  Source unused = Pushing(kPair, 120);
  unused.body = Source{}.body;
  EXPECT_FALSE(ReadsTail(unused));
}

TEST(PushBlock, MeasuresMatricesAndArrays) {
  const std::string matrix = "%last = OpTypeMatrix %vec4 2";
  const std::string stride = "OpMemberDecorate %Push 1 MatrixStride 16\n OpMemberDecorate %Push 1 ";
  EXPECT_FALSE(ReadsTail(Pushing(matrix, 64, stride + "ColMajor")));
  EXPECT_TRUE(ReadsTail(Pushing(matrix, 64, stride + "RowMajor")));

  const std::string array = "OpDecorate %last ArrayStride 4";
  EXPECT_FALSE(ReadsTail(Pushing("%last = OpTypeArray %uint %u2", 112, array)));
  EXPECT_TRUE(ReadsTail(Pushing("%n = OpSpecConstant %uint 1\n %last = OpTypeArray %uint %n", 4, array)));
}

// No member may start in a struct's closing padding.
TEST(PushBlock, CountsThePaddingOfANestedStruct) {
  const std::string offsets = "OpMemberDecorate %last 0 Offset 0\n OpMemberDecorate %last 1 Offset 16";
  EXPECT_TRUE(ReadsTail(Pushing("%last = OpTypeStruct %vec4 %float", 96, offsets)));
  EXPECT_FALSE(ReadsTail(Pushing("%last = OpTypeStruct %float %float", 96, offsets)));
}

TEST(PushBlock, KeepsTheAlignmentOfDoubleMatrices) {
  Source source = Pushing(R"(%double = OpTypeFloat 64
                             %dvec4 = OpTypeVector %double 4
                             %last = OpTypeMatrix %dvec4 2)",
                          64, "OpMemberDecorate %Push 1 MatrixStride 32\n OpMemberDecorate %Push 1 ColMajor");
  source.capabilities = "OpCapability Float64";
  EXPECT_TRUE(ReadsTail(source));

  // Older validators don't check the layout behind a device address.
  const Words code = Rewrite(source.Code()).code;
  const Module module(code);
  std::vector<uint32_t> offsets;
  for (const Instruction annotation : module.part(Part::kAnnotations)) {
    const bool places_matrix = annotation.op() == spv::OpMemberDecorate && annotation[1] == 1 &&
                               annotation[2] == spv::DecorationOffset;
    if (places_matrix) offsets.push_back(annotation[3]);
  }
  EXPECT_THAT(offsets, testing::ElementsAre(64, 64)) << "in the old struct, and in the moved one";
}

// Disassembles a module from its first function on.
std::string FunctionsOf(const Words& code) {
  const std::string text = Disassemble(code);
  return text.substr(text.find("= OpFunction "));
}

TEST(PushBlock, RedirectsEveryWayOfReading) {
  for (const char* body : {"%whole = OpLoad %Push %push",
                           "%local = OpVariable %to_local_block Function\n OpCopyMemory %local %push",
                           R"(%local = OpVariable %to_local_last Function
                              %pointer = OpInBoundsAccessChain %to_last %push %u1
                              OpCopyMemory %local %pointer)",
                           R"(%alias = OpCopyObject %to_block %push
                              %same = OpAccessChain %to_block %alias
                              %pointer = OpAccessChain %to_last %same %u1
                              %copy = OpCopyObject %to_last %pointer
                              %value = OpLoad %last %copy)"}) {
    for (const uint32_t offset : {8, 120}) {
      Source source = Pushing(kPair, offset, "");
      source.annotations = "OpName %push \"push\"\n" + source.annotations;
      source.body = body + ("\n" + Source{}.body);
      EXPECT_THAT(FunctionsOf(source.Code()), HasSubstr("%push")) << body;
      EXPECT_THAT(FunctionsOf(Rewrite(source.Code()).code), Not(HasSubstr("%push"))) << body;
    }
  }
}

// From SPIR-V 1.4, an entry point must list each global that it uses, and no more than one push block.
TEST(PushBlock, DropsAnAliasOfTheOldBlock) {
  Source source = Pushing(kPair, 8, "");
  source.entry = "OpEntryPoint GLCompute %main \"main\" %push\n OpExecutionMode %main LocalSize 4 1 1";
  source.annotations = "OpName %alias \"alias\"\n" + source.annotations;
  source.body = "%alias = OpCopyObject %to_block %push\n %whole = OpLoad %Push %alias\n" + Source{}.body;
  source.environment = SPV_ENV_VULKAN_1_2;
  for (const uint32_t bytes : {16, 128}) {
    EXPECT_EQ(Rewrite(source.Code(), {.push_constant_bytes = bytes}).sites.size(), 1);
  }
}

TEST(PushBlock, SaysWhyNarrowMembersCannotMove) {
  for (const int bits : {8, 16}) {
    Source source = Pushing(fmt::format("%last = OpTypeInt {} 0", bits), 124);
    source.capabilities =
        fmt::format("OpCapability StoragePushConstant{0}\n OpExtension \"SPV_KHR_{0}bit_storage\"", bits);
    const Words code = source.Code();
    EXPECT_THAT([&] { Rewrite(code); }, ThrowsMessage<Error>(HasSubstr("8- or 16-bit members")));
    EXPECT_EQ(Rewrite(code, {.push_constant_bytes = 256}).sites.size(), 1);
  }
}

TEST(PushBlock, StatesTheAlignmentOfADeepStruct) {
  std::string types = "%s0 = OpTypeStruct %uint\n";
  std::string offsets = "OpMemberDecorate %last 0 Offset 0\n OpMemberDecorate %s0 0 Offset 0\n";
  for (int depth = 1; depth <= 8; ++depth) {
    types += fmt::format("%s{} = OpTypeStruct %s{}\n", depth, depth - 1);
    offsets += fmt::format("OpMemberDecorate %s{} 0 Offset 0\n", depth);
  }
  const Words code = Pushing(types + "%last = OpTypeStruct %s8", 124, offsets).Code();
  EXPECT_THAT(Disassemble(Rewrite(code).code), ContainsRegex("OpLoad %_struct_[0-9]+ %[0-9]+ Aligned 4\n"));
}

TEST(PushBlock, SurvivesAStructThatHoldsItself) {
  std::string members;
  std::string offsets;
  for (int i = 0; i < 500; ++i) {
    members += " %uint";
    offsets += fmt::format("OpMemberDecorate %last {} Offset {}\n", i, 4 * i);
  }
  Words code = Pushing("%last = OpTypeStruct" + members, 4, offsets).Code();
  const auto type = std::ranges::find(code, 502 << spv::WordCountShift | spv::OpTypeStruct);
  std::fill_n(type + 2, 500, type[1]);
  const Module module(code);
  EXPECT_EQ(Instrument(module, EntryPoints(module)[0], {}, 0).sites.size(), 1);
}

}  // namespace
}  // namespace shaderlog::spirv
