#include <gmock/gmock.h>

#include "lib/record/limits.h"
#include "tests/lib/spirv/assembly.h"

namespace shaderlog::spirv {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Probes Checking(std::string_view checks, bool trace = false) {
  Probes probes{trace};
  probes.checks.Add(checks);
  return probes;
}

// The formats of one check's sites, after a rewrite with every probe.
std::vector<std::string> Findings(const Source& source, Check check) {
  std::vector<std::string> formats;
  for (const Site& site : Rewrite(source.Code(), {}, Checking("all", true)).sites) {
    if (site.check() == check) formats.push_back(site.format.text());
  }
  return formats;
}

TEST(Probes, KeepEveryWorkloadValid) {
  int entries = 0;
  ForEachWorkload([&](const Module& module, EntryPoint entry) {
    ++entries;
    const Target target = entries % 2 == 0 ? Target() : Target{.push_constant_bytes = 16, .subgroups = false};
    const Instrumented result = Instrument(module, entry, target, 7, Checking("all,overflow", true));
    EXPECT_EQ(ValidationErrors(result.code), "");
    EXPECT_EQ(result.code, Instrument(module, entry, target, 7, Checking("all,overflow", true)).code);
    for (const Site& site : result.sites)
      EXPECT_TRUE(!site.step() || site.format.problem().empty()) << site.format.text();
  });
}

TEST(Probes, LeaveTaskAndMeshShadersTheirOwnEntryPoint) {
  for (const auto& [name, keeps] :
       {std::pair{"paint.task.spv", true}, {"paint.mesh.spv", true}, {"hello.spv", false}}) {
    const Words code = Workload(name);
    const Words traced = Rewrite(code, {}, Checking("all", true)).code;
    EXPECT_EQ(EntryPoints(Module(traced)).at(0).function() == EntryPoints(Module(code)).at(0).function(),
              keeps)
        << name;
  }
}

TEST(Probes, LeaveNoReflectionOfAKernelThatIsNoLongerAnEntryPoint) {
  const Words code = Assemble(R"(OpCapability Shader
                                 OpExtension "SPV_KHR_non_semantic_info"
                                 %reflection = OpExtInstImport "NonSemantic.ClspvReflection.1"
                                 OpMemoryModel Logical GLSL450
                                 OpEntryPoint GLCompute %main "main"
                                 OpExecutionMode %main LocalSize 1 1 1
                                 %name = OpString "main"
                                 %void = OpTypeVoid
                                 %action = OpTypeFunction %void
                                 %main = OpFunction %void None %action
                                 %start = OpLabel
                                 OpReturn
                                 OpFunctionEnd
                                 %kernel = OpExtInst %void %reflection Kernel %main %name)",
                              SPV_ENV_VULKAN_1_0);
  ASSERT_EQ(ValidationErrors(code), "");
  EXPECT_EQ(ValidationErrors(Rewrite(code, {}, Checking("all", true)).code), "");
}

Source WithBuffer(std::string body) {
  return {.annotations = R"(OpName %buffer "data"
                            OpDecorate %buffer DescriptorSet 0
                            OpDecorate %buffer Binding 0
                            OpDecorate %list ArrayStride 4
                            OpDecorate %block BufferBlock
                            OpMemberDecorate %block 0 Offset 0)",
          .globals = R"(%list = OpTypeRuntimeArray %uint
                        %block = OpTypeStruct %list
                        %to_block = OpTypePointer Uniform %block
                        %to_list = OpTypePointer Uniform %list
                        %to_uint = OpTypePointer Uniform %uint
                        %buffer = OpVariable %to_block Uniform)",
          .body = std::move(body)};
}

TEST(Probes, APointerIsReportedWhereItIsUsedAndNotWhereItIsMade) {
  const std::string chains = R"(%whole = OpAccessChain %to_list %buffer %u0
                                %one = OpInBoundsAccessChain %to_uint %whole %u2
                                %same = OpCopyObject %to_uint %one )";
  EXPECT_THAT(Findings(WithBuffer(chains), Check::kBounds), IsEmpty());
  EXPECT_THAT(Findings(WithBuffer(chains + "OpStore %same %u1\n OpCopyMemory %one %same"), Check::kBounds),
              ElementsAre(HasSubstr("write of data.m0"), HasSubstr("read of data.m0"),
                          HasSubstr("write of data.m0")));
}

// Vulkan asks for the mark only on the pointer that is accessed, and not on those that lead to it.
TEST(Probes, ALengthIsAskedOfANonUniformPointerWhereTheAccessHasOne) {
  Source source = WithBuffer(R"(%index = OpIAdd %uint %u1 %u1
                                %one = OpAccessChain %to_uint %buffer %index %u0 %index
                                %same = OpCopyObject %to_uint %one
                                OpStore %same %u1)");
  source.capabilities = "OpCapability ShaderNonUniform\n OpExtension \"SPV_EXT_descriptor_indexing\"";
  source.annotations += "\n OpDecorate %same NonUniform";
  source.globals = R"(%list = OpTypeRuntimeArray %uint
                      %block = OpTypeStruct %list
                      %blocks = OpTypeArray %block %u2
                      %to_blocks = OpTypePointer Uniform %blocks
                      %to_uint = OpTypePointer Uniform %uint
                      %buffer = OpVariable %to_blocks Uniform)";
  const Words code = Rewrite(source.Code(), {}, Checking("bounds")).code;
  const Module module(code);
  std::vector<bool> are_marked;
  for (const Instruction instruction : module.part(Part::kFunctions)) {
    if (instruction.op() != spv::OpArrayLength && instruction.op() != spv::OpStore) continue;
    const Id pointer = instruction[instruction.op() == spv::OpStore ? 0 : 2];
    if (module.TypeOf(pointer)[1] == spv::StorageClassUniform)
      are_marked.push_back(module.Decoration(pointer, spv::DecorationNonUniform).has_value());
  }
  EXPECT_THAT(are_marked, ElementsAre(true, true));
}

// As optimizers leave it: splitting that block would undo the loop's structure.
TEST(Probes, ALoopOfOneBlockWithManyPhis) {
  std::string phis;
  for (int i = 0; i < 100; ++i) phis += fmt::format("%phi{} = OpPhi %uint %u0 %start %next %loop\n", i);
  const Source source = WithBuffer("OpBranch %loop\n %loop = OpLabel\n" + phis + R"(
      %at = OpAccessChain %to_uint %buffer %u0 %phi0
      %old = OpAtomicIAdd %uint %at %u1 %u0 %phi1
      %next = OpIAdd %uint %old %u1
      %again = OpULessThan %bool %next %u2
      OpLoopMerge %done %loop None
      OpBranchConditional %again %loop %done
      %done = OpLabel)");
  const Instrumented result = Rewrite(source.Code(), {}, Checking("all", true));
  std::map<uint32_t, uint32_t> sites_of_key;
  for (const Site& site : result.sites) ++sites_of_key[site.key];
  for (const auto& [key, sites] : sites_of_key) EXPECT_LE(sites, kMaxSitesInPacket) << key;
  EXPECT_EQ(sites_of_key.size(), result.keys);
  EXPECT_EQ(std::ranges::count_if(result.sites,
                                  [](const Site& site) { return site.step() && site.step()->op == "OpPhi"; }),
            100);
}

TEST(Probes, TypesThatAreOnlyForStorageNeverPassThroughAFunction) {
  Source source = WithBuffer(R"(%at = OpAccessChain %to_half %buffer %u0 %u2
                                %got = OpLoad %half %at
                                OpStore %at %got)");
  source.capabilities = "OpCapability StorageBuffer16BitAccess\n OpExtension \"SPV_KHR_16bit_storage\"";
  source.globals = R"(%half = OpTypeFloat 16
                      %list = OpTypeRuntimeArray %half
                      %block = OpTypeStruct %list
                      %to_block = OpTypePointer Uniform %block
                      %to_half = OpTypePointer Uniform %half
                      %buffer = OpVariable %to_block Uniform)";
  EXPECT_EQ(Findings(source, Check::kBounds).size(), 2);
}

TEST(Probes, WhatTheyDoNotUnderstandIsSkippedAndCounted) {
  const Source source{.globals = R"(%to_shared = OpTypePointer Workgroup %uint
                                    %shared = OpVariable %to_shared Workgroup
                                    %takes_pointer = OpTypeFunction %void %to_shared
                                    %put = OpFunction %void None %takes_pointer
                                    %place = OpFunctionParameter %to_shared
                                    %put_start = OpLabel
                                    OpStore %place %u1
                                    OpReturn
                                    OpFunctionEnd)",
                      .body = "%call = OpFunctionCall %void %put %shared\n %sum = OpIAdd %uint %u1 %u2"};
  Words code = source.Code();
  const Instrumented result = Rewrite(code, {}, Checking("races", true));
  EXPECT_EQ(result.skipped, 1);
  EXPECT_THAT(result.skipped_why, HasSubstr("races: workgroup memory is reached through a parameter"));

  // An opcode from the future, whose result has a known type, is traced all the same.
  *std::ranges::find(code, 5U << spv::WordCountShift | spv::OpIAdd) = 5U << spv::WordCountShift | 60000;
  const Module module(code);
  std::vector<std::string> ops;
  for (const Site& site : Instrument(module, EntryPoints(module)[0], {}, 0, {.trace = true}).sites)
    if (site.step()) ops.push_back(site.step()->op);
  EXPECT_THAT(ops, Contains("Op60000"));
}

void RenumberOpcode(Words& code, uint32_t from, uint32_t to) {
  for (size_t at = Module::kHeaderWords; at < code.size(); at += code[at] >> spv::WordCountShift) {
    if ((code[at] & spv::OpCodeMask) == from) code[at] ^= from ^ to;
  }
}

// Each opcode in turn plays one from the future: a type, a constant, a value, a use of a pointer, and the end
// of a block. The result is validated once the opcode has its own number again.
TEST(Probes, AnInstructionNewerThanTheGrammarCostsOnlyItself) {
  constexpr uint32_t kFuture = 60000;
  Source source = WithBuffer(R"(%at = OpAccessChain %to_uint %buffer %u0 %u2
                                %old = OpAtomicIIncrement %uint %at %u1 %u0
                                %index = OpNot %uint %old
                                %from = OpAccessChain %to_uint %buffer %u0 %index
                                %got = OpLoad %uint %from
                                %copy = OpCopyObject %Matrix %zeros
                                %divisor = OpConvertUToF %float %got
                                %quotient = OpFDiv %float %f1 %divisor
                                %call = OpExtInst %void %printf 1 %format %index
                                %is_zero = OpIEqual %bool %got %u0
                                OpSelectionMerge %merge None
                                OpBranchConditional %is_zero %stop %merge
                                %stop = OpLabel
                                OpUnreachable
                                %merge = OpLabel)");
  source.globals += "\n %Matrix = OpTypeMatrix %vec4 2\n %zeros = OpConstantNull %Matrix";
  for (const spv::Op op :
       {spv::OpTypeMatrix, spv::OpConstantNull, spv::OpNot, spv::OpAtomicIIncrement, spv::OpUnreachable}) {
    SCOPED_TRACE(op);
    Words code = source.Code();
    RenumberOpcode(code, op, kFuture);
    const Module module(code);
    Instrumented result = Instrument(module, EntryPoints(module)[0], {}, 0, Checking("all", true));
    RenumberOpcode(result.code, kFuture, op);
    EXPECT_EQ(ValidationErrors(result.code), "");
    EXPECT_LE(result.skipped, 1) << result.skipped_why;
    std::vector<std::string> formats;
    for (const Site& site : result.sites) formats.push_back(site.format.text());
    EXPECT_THAT(formats, testing::IsSupersetOf({HasSubstr("hello"), HasSubstr("out-of-bounds read of data"),
                                                HasSubstr("made a NaN"), HasSubstr("IEqual")}));
  }
}

TEST(Probes, AVectorIsCheckedWhereItIsAValue) {
  const Source source{.annotations = "OpName %ones \"ones\"",
                      .globals = "%ones = OpConstantComposite %vec4 %f1 %f1 %f1 %f1",
                      .body = R"(%index = OpIAdd %uint %u2 %u2
                                 %fixed = OpVectorExtractDynamic %float %ones %u2
                                 %read = OpVectorExtractDynamic %float %ones %index
                                 %written = OpVectorInsertDynamic %vec4 %ones %read %index)"};
  EXPECT_THAT(Findings(source, Check::kBounds),
              ElementsAre(HasSubstr("read of ones"), HasSubstr("write of ones")));
}

// Vulkan allows OpArrayLength only on a storage buffer.
TEST(Probes, AnUnsizedArrayInAUniformBufferIsTestedByItsBytes) {
  Words code = WithBuffer("%at = OpAccessChain %to_uint %buffer %u0 %u2\n %got = OpLoad %uint %at").Code();
  const auto is_buffer_block = [](Instruction note) {
    return note.op() == spv::OpDecorate && note[1] == spv::DecorationBufferBlock;
  };
  const Module storage(code);
  const Instruction note = *std::ranges::find_if(storage.part(Part::kAnnotations), is_buffer_block);
  code[note.words().data() - storage.words().data() + 2] = spv::DecorationBlock;
  const Module uniform(code);
  const Instrumented result = Instrument(uniform, EntryPoints(uniform)[0], {}, 0, Checking("bounds"));
  EXPECT_EQ(result.skipped, 0);
  EXPECT_THAT(result.sites.at(0).format.text(), HasSubstr("range="));
}

TEST(Probes, AMalformedPointerToATypeThatHoldsItselfIsSkipped) {
  Words code = Source{.globals = R"(%ring = OpTypeStruct %uint
                                    %to_ring = OpTypePointer Workgroup %ring
                                    %to_word = OpTypePointer Workgroup %uint
                                    %word = OpVariable %to_word Workgroup)",
                      .body = "%at = OpCopyObject %to_word %word\n OpStore %at %u1"}
                   .Code();
  const auto ring = std::ranges::find(code, 3U << spv::WordCountShift | spv::OpTypeStruct);
  const auto copy = std::ranges::find(code, 4U << spv::WordCountShift | spv::OpCopyObject);
  ring[2] = ring[1];
  copy[1] = ring[4];  // The pointer type that follows it.
  const Module module(code);
  EXPECT_EQ(Instrument(module, EntryPoints(module)[0], {}, 0, Checking("races")).skipped, 1);
}

TEST(Probes, AShaderWithNothingToCheckGetsNoSites) {
  EXPECT_THAT(Rewrite(Source{.body = "%sum = OpIAdd %uint %u1 %u2"}.Code(), {}, Checking("all")).sites,
              IsEmpty());
}

}  // namespace
}  // namespace shaderlog::spirv
