#include "viewer-cli/dap/disassembly.h"

#include <algorithm>

namespace shaderlog::cli::dap {

Disassembly::Disassembly(const debugger::Recording& recording) {
  constexpr uint64_t kAlignment = 0x10000;
  uint64_t start = kAlignment;
  for (const auto& [id, code] : recording.shaders()) {
    Range& range = ranges_[&code];
    range.start = start;
    for (debugger::CodeIndex index = 0; index < code.first_constant(); ++index) {
      if (code[index].has_effect) range.rows.push_back(index);
    }
    start += (range.rows.size() / kAlignment + 2) * kAlignment;
  }
}

const std::vector<debugger::CodeIndex>& Disassembly::RowsOf(const debugger::ShaderCode& code) const {
  return ranges_.at(&code).rows;
}

size_t Disassembly::RowOf(const Instruction& instruction) const {
  const std::vector<debugger::CodeIndex>& rows = RowsOf(*instruction.code);
  return std::min<size_t>(std::ranges::lower_bound(rows, instruction.index) - rows.begin(), rows.size() - 1);
}

uint64_t Disassembly::AddressOf(const Instruction& instruction) const {
  return ranges_.at(instruction.code).start + RowOf(instruction);
}

std::optional<Disassembly::Instruction> Disassembly::At(uint64_t address) const {
  for (const auto& [code, range] : ranges_) {
    if (address >= range.start && address - range.start < range.rows.size())
      return Instruction{code, range.rows[address - range.start]};
  }
  return std::nullopt;
}

}  // namespace shaderlog::cli::dap
