#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "lib/spirv/grammar.h"

namespace shaderlog::spirv {

using Id = uint32_t;
using Words = std::vector<uint32_t>;

// Opcodes from here on belong to extensions, so the headers in use may not know them.
constexpr uint32_t kFirstExtensionOpcode = 4096;

// A view of one instruction's words. Operands count from 0 after the opcode word, and include the result's
// type and id.
class Instruction {
 public:
  // `first` must lead to as many words as the instruction says it has.
  explicit Instruction(const uint32_t* first) : first_(first) {}

  spv::Op op() const { return static_cast<spv::Op>(*first_ & spv::OpCodeMask); }
  bool is_from_extension() const { return (*first_ & spv::OpCodeMask) >= kFirstExtensionOpcode; }
  std::span<const uint32_t> words() const { return {first_, *first_ >> spv::WordCountShift}; }
  size_t operand_count() const { return words().size() - 1; }

  // These throw if the instruction is too short.
  uint32_t operator[](size_t operand) const { return From(operand, 1)[0]; }
  std::span<const uint32_t> From(size_t operand, size_t at_least = 0) const;
  std::string_view StringAt(size_t operand) const;

 private:
  const uint32_t* first_;
};

// Returns how many operand words a string takes.
constexpr size_t StringWords(std::string_view text) { return text.size() / 4 + 1; }
Words EncodeString(std::string_view text);

// Appends an instruction whose operands are `operands`, then `more`.
void Emit(Words& out, spv::Op op, std::initializer_list<uint32_t> operands,
          std::span<const uint32_t> more = {});

}  // namespace shaderlog::spirv
