#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/debugger/recording.h"

namespace shaderlog::cli::dap {

// Lists each shader's instructions, and makes up an address for each. They are one byte apart, and each
// shader has a range of its own. The recording must outlive it.
class Disassembly {
 public:
  struct Instruction {
    const debugger::ShaderCode* code = nullptr;
    debugger::CodeIndex index = 0;
  };

  explicit Disassembly(const debugger::Recording& recording);

  // Returns the instructions that are listed, in order. Annotations aren't.
  const std::vector<debugger::CodeIndex>& RowsOf(const debugger::ShaderCode& code) const;
  // An instruction that isn't listed counts as the next one that is.
  size_t RowOf(const Instruction& instruction) const;
  uint64_t AddressOf(const Instruction& instruction) const;
  std::optional<Instruction> At(uint64_t address) const;

 private:
  struct Range {
    uint64_t start = 0;
    std::vector<debugger::CodeIndex> rows;
  };

  std::map<const debugger::ShaderCode*, Range> ranges_;
};

}  // namespace shaderlog::cli::dap
