// Helpers that assemble a test's module, rewrite it, and validate the result.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <spirv-tools/libspirv.hpp>
#include <string>

#include "lib/base/bytes.h"
#include "lib/base/file.h"
#include "lib/spirv/instrument.h"

namespace shaderlog::spirv {

// Returns the oldest Vulkan version that accepts the module, since that has the strictest layout rules.
inline spv_target_env EnvironmentOf(const Words& code) {
  return code[1] <= kVersion13 ? SPV_ENV_VULKAN_1_1 : SPV_ENV_VULKAN_1_3;
}

// Returns the validator's messages, or an empty string if the module is valid.
inline std::string ValidationErrors(const Words& code) {
  std::string errors;
  spvtools::SpirvTools tools(EnvironmentOf(code));
  tools.SetMessageConsumer([&](auto, auto, const auto&, const char* message) { errors += message; });
  return tools.Validate(code) ? "" : "invalid: " + errors;
}

inline Words Assemble(const std::string& text, spv_target_env environment = SPV_ENV_VULKAN_1_0) {
  spvtools::SpirvTools tools(environment);
  tools.SetMessageConsumer([](auto, auto, const auto&, const char* message) { ADD_FAILURE() << message; });
  Words code;
  if (!tools.Assemble(text, &code)) Fail("the test's assembly is wrong");
  EXPECT_EQ(ValidationErrors(code), "") << "before any rewrite";
  return code;
}

inline std::string Disassemble(const Words& code) {
  std::string text;
  spvtools::SpirvTools(SPV_ENV_VULKAN_1_3).Disassemble(code, &text);
  return text;
}

inline Words Workload(const std::string& name) {
  const std::string bytes = ReadFile(std::filesystem::path(WORKLOADS) / name, 1 << 20);
  return ByteReader(bytes).Array<uint32_t>(static_cast<uint32_t>(bytes.size() / 4));
}

// Visits every entry point of every workload, and checks that there are as many as there should be.
inline void ForEachWorkload(const std::function<void(const Module&, EntryPoint)>& visit) {
  int entries = 0;
  for (const auto& file : std::filesystem::directory_iterator(WORKLOADS)) {
    if (file.path().extension() != ".spv") continue;
    SCOPED_TRACE(file.path().filename());
    const Words code = Workload(file.path());
    const Module module(code);
    for (const EntryPoint entry : EntryPoints(module)) {
      ++entries;
      visit(module, entry);
    }
  }
  EXPECT_GE(entries, 50);
}

// Rewrites the first entry point.
inline Instrumented Rewrite(const Words& code, const Target& target = {}, const Probes& probes = {}) {
  const Module module(code);
  Instrumented result = Instrument(module, FindEntryPoint(module, {}, {}), target, 0, probes);
  EXPECT_EQ(ValidationErrors(result.code), "");
  return result;
}

// A small module, in parts. It has %void, %bool, %uint, %int, %float, %vec4, the constants %u0 to %u2 and
// %f1, the string %format and the import %printf.
struct Source {
  std::string capabilities;  // Then extensions.
  std::string entry = "OpEntryPoint GLCompute %main \"main\"\n OpExecutionMode %main LocalSize 4 1 1";
  std::string format = "hello";
  std::string annotations;  // After any more strings.
  std::string globals;      // Then any other functions.
  std::string body = "%call = OpExtInst %void %printf 1 %format";
  spv_target_env environment = SPV_ENV_VULKAN_1_0;

  Words Code() const {
    return Assemble(fmt::format(R"(
      OpCapability Shader
      {}
      OpExtension "SPV_KHR_non_semantic_info"
      %printf = OpExtInstImport "NonSemantic.DebugPrintf"
      OpMemoryModel Logical GLSL450
      {}
      %format = OpString "{}"
      {}
      %void = OpTypeVoid
      %action = OpTypeFunction %void
      %bool = OpTypeBool
      %uint = OpTypeInt 32 0
      %int = OpTypeInt 32 1
      %float = OpTypeFloat 32
      %vec4 = OpTypeVector %float 4
      %u0 = OpConstant %uint 0
      %u1 = OpConstant %uint 1
      %u2 = OpConstant %uint 2
      %f1 = OpConstant %float 1
      {}
      %main = OpFunction %void None %action
      %start = OpLabel
      {}
      OpReturn
      OpFunctionEnd)",
                                capabilities, entry, format, annotations, globals, body),
                    environment);
  }
};

}  // namespace shaderlog::spirv
