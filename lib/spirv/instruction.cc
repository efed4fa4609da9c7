#include "lib/spirv/instruction.h"

#include <cstring>

#include "lib/base/bytes.h"
#include "lib/base/error.h"

namespace shaderlog::spirv {

std::span<const uint32_t> Instruction::From(size_t operand, size_t at_least) const {
  if (operand + at_least > operand_count()) {
    Fail("malformed SPIR-V: an instruction with opcode {} is too short", *first_ & spv::OpCodeMask);
  }
  return words().subspan(1 + operand);
}

std::string_view Instruction::StringAt(size_t operand) const {
  const std::string_view bytes = AsBytes(From(operand));
  const size_t end = bytes.find('\0');
  if (end == std::string_view::npos) Fail("malformed SPIR-V: a string has no end");
  return bytes.substr(0, end);
}

Words EncodeString(std::string_view text) {
  Words words(StringWords(text));
  std::memcpy(words.data(), text.data(), text.size());
  return words;
}

void Emit(Words& out, spv::Op op, std::initializer_list<uint32_t> operands, std::span<const uint32_t> more) {
  const size_t count = 1 + operands.size() + more.size();
  if (count > 0xFFFF) Fail("an instruction would be over SPIR-V's limit of 65,535 words");
  out.push_back(static_cast<uint32_t>(count) << spv::WordCountShift | op);
  out.insert(out.end(), operands);
  out.insert(out.end(), more.begin(), more.end());
}

}  // namespace shaderlog::spirv
