#include "tests/lib/spirv/assembly.h"

namespace shaderlog::spirv {
namespace {

constexpr Target kLavapipe26{.is_lavapipe = true};
constexpr Target kRobustLavapipe26{.robustness = {.storage_buffers = true, .uniform_buffers = true},
                                   .is_lavapipe = true};
constexpr Target kLavapipe22{.driver_rounds = 65'000, .is_lavapipe = true, .confines_buffers = true};

// Counts a function's instructions of one kind, as a driver that inlines every call has them.
size_t CountInlined(const Module& module, Id function, spv::Op op) {
  size_t count = 0;
  for (const Instruction instruction : module.Function(function)) {
    if (instruction.op() == op) ++count;
    if (instruction.op() == spv::OpFunctionCall) count += CountInlined(module, instruction[2], op);
  }
  return count;
}

// In `body`, each LOG stands for four printfs. Returns how many copies of the writer a driver compiles.
size_t WritersFor(std::string body, const Target& target = kRobustLavapipe26) {
  for (size_t at = body.find("LOG"); at != std::string::npos; at = body.find("LOG")) {
    std::string printfs;
    for (int i = 0; i < 4; ++i)
      printfs += fmt::format("%p{}_{} = OpExtInst %void %printf 1 %format %n\n", at, i);
    body.replace(at, 3, printfs);
  }
  const Source source{.annotations = R"(OpDecorate %words ArrayStride 4
                                        OpDecorate %block BufferBlock
                                        OpMemberDecorate %block 0 Offset 0
                                        OpDecorate %used DescriptorSet 0
                                        OpDecorate %used Binding 0
                                        OpDecorate %unused DescriptorSet 0
                                        OpDecorate %unused Binding 1
                                        OpDecorate %several DescriptorSet 0
                                        OpDecorate %several Binding 2)",
                      .globals = R"(%words = OpTypeRuntimeArray %uint
                                    %block = OpTypeStruct %words
                                    %blocks = OpTypeArray %block %u2
                                    %pair = OpTypeArray %uint %u2
                                    %to_block = OpTypePointer Uniform %block
                                    %to_blocks = OpTypePointer Uniform %blocks
                                    %to_word = OpTypePointer Uniform %uint
                                    %to_pair = OpTypePointer Private %pair
                                    %to_own = OpTypePointer Private %uint
                                    %used = OpVariable %to_block Uniform
                                    %unused = OpVariable %to_block Uniform
                                    %several = OpVariable %to_blocks Uniform
                                    %own = OpVariable %to_pair Private
                                    %check = OpFunction %void None %action
                                    %check_start = OpLabel
                                    %checked_at = OpAccessChain %to_word %unused %u0 %u1
                                    %checked = OpLoad %uint %checked_at
                                    %failure = OpExtInst %void %printf 1 %format %checked
                                    OpReturn
                                    OpFunctionEnd)",
                      .body = R"(%first = OpAccessChain %to_word %used %u0 %u0
                                 %n = OpLoad %uint %first
                                 %if = OpIEqual %bool %n %u1
                                 )" +
                              body};
  const Words code = Rewrite(source.Code(), target).code;
  const Module module(code);
  return CountInlined(module, EntryPoints(module).front().function(), spv::OpGroupNonUniformIAdd);
}

std::string Load(std::string_view chain) {
  return fmt::format("%at = OpAccessChain {}\n %loaded = OpLoad %uint %at\n", chain);
}

std::string If(std::string_view then) {
  return fmt::format(
      "OpSelectionMerge %merge None\n OpBranchConditional %if %then %merge\n %then = OpLabel\n {}\n %merge = "
      "OpLabel\n",
      then);
}

std::string Loop(std::string_view body) {
  return fmt::format(R"(OpBranch %head
                        %head = OpLabel
                        OpLoopMerge %after %latch None
                        OpBranch %latch
                        %latch = OpLabel
                        {}
                        OpBranchConditional %if %head %after
                        %after = OpLabel
                        )",
                     body);
}

TEST(SharedWriters, CoverCodeThatMustReachItsEnd) {
  EXPECT_EQ(WritersFor("LOG LOG", {}), 8);
  EXPECT_EQ(WritersFor("LOG LOG"), 1);
  EXPECT_EQ(WritersFor("LOG LOG", kLavapipe22), 1);
  EXPECT_EQ(WritersFor("LOG" + If("LOG OpBranch %merge") + "LOG"), 1);
  EXPECT_EQ(WritersFor("LOG" + If("LOG OpReturn") + "LOG"), 1);
  EXPECT_EQ(WritersFor("LOG" + Load("%to_word %used %u0 %n") + "LOG"), 1);
  EXPECT_EQ(WritersFor("LOG" + Load("%to_own %own %u1") + "LOG"), 1);
  EXPECT_EQ(WritersFor("%a = OpFunctionCall %void %check\n LOG %b = OpFunctionCall %void %check"), 1);
}

TEST(SharedWriters, WriteAheadOfWhatMayHangOrCrash) {
  EXPECT_EQ(WritersFor("LOG" + Loop("") + "LOG"), 2);
  EXPECT_EQ(WritersFor("LOG" + Loop("LOG") + "LOG"), 3);
  EXPECT_EQ(WritersFor("LOG OpControlBarrier %u2 %u2 %u0\n LOG"), 2);
  EXPECT_EQ(WritersFor("LOG %sum = OpAtomicIAdd %uint %first %u1 %u0 %n\n LOG"), 2);
  EXPECT_EQ(WritersFor("LOG" + Load("%to_own %own %n") + "LOG"), 2);
  EXPECT_EQ(WritersFor("LOG" + Load("%to_word %several %n %u0 %u0") + "LOG"), 2);
  EXPECT_EQ(WritersFor("LOG" + Load("%to_word %unused %u0 %u0") + "LOG"), 2) << "it may be unset";
  EXPECT_EQ(WritersFor("LOG %a = OpFunctionCall %void %check\n LOG"), 2);
  EXPECT_EQ(WritersFor("LOG" + If("LOG OpUnreachable") + "LOG"), 3);
}

TEST(SharedWriters, WriteAheadOfEachAccessToABufferThatTheDriverDoesNotConfine) {
  for (const std::string_view chain : {"%to_word %used %u0 %n", "%to_word %used %u0 %u2"}) {
    EXPECT_EQ(WritersFor("LOG" + Load(chain) + "LOG", kLavapipe26), 2);
    EXPECT_EQ(WritersFor("LOG" + Load(chain) + "LOG", kLavapipe22), 1);
  }
  EXPECT_EQ(WritersFor("LOG LOG", kLavapipe26), 1);
}

TEST(SharedWriters, LeaveAllOfLavapipe22sRoundsToAShaderWithLoops) {
  EXPECT_EQ(WritersFor("LOG" + Loop("") + "LOG", kLavapipe22), 8);
  const auto counted_to = [](std::string_view limit) {
    return fmt::format(R"(LOG OpBranch %head
                          %head = OpLabel
                          %round = OpPhi %uint %u0 %start %next %latch
                          OpLoopMerge %after %latch None
                          OpBranch %latch
                          %latch = OpLabel
                          %next = OpIAdd %uint %round %u1
                          %again = OpULessThan %bool %next {}
                          OpBranchConditional %again %head %after
                          %after = OpLabel)",
                       limit);
  };
  EXPECT_EQ(WritersFor(counted_to("%n"), kLavapipe22), 4);
  EXPECT_EQ(WritersFor(counted_to("%u2"), kLavapipe22), 1) << "the checks have such loops";
}

TEST(SharedWriters, KeepEveryWorkloadValid) {
  Probes probes{.trace = true};
  probes.checks.Add("all");
  ForEachWorkload([&](const Module& module, EntryPoint entry) {
    for (const Target& target : {kLavapipe22, kLavapipe26})
      EXPECT_EQ(ValidationErrors(Instrument(module, entry, target, 0, probes).code), "");
  });
}

}  // namespace
}  // namespace shaderlog::spirv
