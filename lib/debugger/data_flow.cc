#include "lib/debugger/data_flow.h"

#include <algorithm>
#include <bit>

#include "lib/spirv/types.h"

namespace shaderlog::debugger {
namespace {

using spirv::Instruction;

Path Tail(const Path& path, size_t from) {
  return {path.begin() + static_cast<ptrdiff_t>(std::min(from, path.size())), path.end()};
}

Path Concatenate(std::span<const uint32_t> first, const Path& second) {
  Path path(first.begin(), first.end());
  path.insert(path.end(), second.begin(), second.end());
  return path;
}

uint32_t ComponentsOf(const Replay& replay, Id value) {
  const spirv::DataType& type = replay.code().TypeOf(value);
  return type.kind == spirv::DataType::kVector ? *type.length : 1;
}

// Finds a component among scalars and vectors that are laid end to end.
Source SourceAmong(const Replay& replay, std::span<const Id> values, uint32_t component, Moment moment) {
  for (const Id value : values) {
    const uint32_t size = ComponentsOf(replay, value);
    if (component < size) return SourceOfId(replay, value, size == 1 ? Path() : Path{component}, moment);
    component -= size;
  }
  return {Source::Kind::kUnset};
}

Source SourceInConstruction(const Replay& replay, Instruction construction, const Path& path, Moment moment) {
  if (path.empty()) return {};
  if (replay.code().TypeOf(construction[1]).kind == spirv::DataType::kVector)
    return SourceAmong(replay, construction.From(2), path.front(), moment);
  if (path.front() >= construction.From(2).size()) return {};
  return SourceOfId(replay, construction[2 + path.front()], Tail(path, 1), moment);
}

Source InitialValue(const Replay& replay, Instruction variable, const Path& path, Moment moment) {
  const bool has_initializer = variable.op() == spv::OpVariable && variable.operand_count() > 3;
  return has_initializer ? SourceOfId(replay, variable[3], path, moment) : Source{Source::Kind::kUnset};
}

Source SourceInPrivateMemory(const Replay& replay, const Memory::Address& address, Moment moment) {
  const std::optional<Memory::Access> write = replay.memory().Last(Memory::Kind::kWrite, address, moment);
  if (write) return SourceOfWrite(replay, address, *write);
  const Id root = replay.memory().RootOf(address.root).pointer;
  return InitialValue(replay, replay.code().module().Definition(root), address.path, moment);
}

// A block's phis all take their values at once, as it is entered.
Moment EntryOfBlock(const Replay& replay, Moment phi) {
  while (phi != 0 && replay.InstructionAt(phi).op() != spv::OpLabel) --phi;
  return phi;
}

std::optional<uint32_t> ReadIndex(const Replay& replay, Id id, const Path& path, Moment moment) {
  const std::optional<Scalar> index = Read(replay, SourceOfId(replay, id, path, moment)).scalar;
  return index ? std::optional(static_cast<uint32_t>(index->AsUnsigned())) : std::nullopt;
}

// For the instructions that choose among their operands by a value.
std::optional<Source> ChosenFrom(const Replay& replay, Instruction instruction, const Path& path,
                                 Moment moment) {
  const auto from = [&](size_t operand, Path part) {
    return SourceOfId(replay, instruction[operand], std::move(part), moment);
  };
  if (instruction.op() == spv::OpSelect) {
    const bool is_by_component = ComponentsOf(replay, instruction[2]) != 1;
    const auto condition = ReadIndex(replay, instruction[2], is_by_component ? path : Path(), moment);
    return condition ? std::optional(from(*condition != 0 ? 3 : 4, path)) : std::nullopt;
  }
  const bool is_insertion = instruction.op() == spv::OpVectorInsertDynamic;
  const std::optional<uint32_t> index = ReadIndex(replay, instruction[is_insertion ? 4 : 3], {}, moment);
  if (!index || *index >= ComponentsOf(replay, instruction[2])) return std::nullopt;
  if (!is_insertion) return from(2, {*index});
  return path == Path{*index} ? from(3, {}) : from(2, path);
}

std::optional<Source> CopiedByEvent(const Replay& replay, const Source& source) {
  const Moment moment = source.number;
  const Path& path = source.path;
  const Instruction instruction = replay.InstructionAt(moment).instruction;
  const auto from = [&](Id id, Path part) { return SourceOfId(replay, id, std::move(part), moment); };
  switch (instruction.op()) {
    case spv::OpStore:
      return from(instruction[1], path);
    case spv::OpAtomicStore:
      return from(instruction[3], path);
    case spv::OpCopyObject:
    case spv::OpCopyLogical:
      return from(instruction[2], path);
    case spv::OpFunctionParameter:
    case spv::OpFunctionCall:
      return from(replay.events()[moment].link, path);
    case spv::OpPhi:
      return SourceOfId(replay, replay.events()[moment].link, path, EntryOfBlock(replay, moment));
    case spv::OpCompositeExtract:
      return from(instruction[2], Concatenate(instruction.From(3), path));
    case spv::OpCompositeInsert: {
      const std::span<const uint32_t> part = instruction.From(4);
      const bool is_in_part =
          part.size() <= path.size() && std::equal(part.begin(), part.end(), path.begin());
      return is_in_part ? from(instruction[2], Tail(path, part.size())) : from(instruction[3], path);
    }
    case spv::OpCompositeConstruct:
      return SourceInConstruction(replay, instruction, path, moment);
    case spv::OpVectorShuffle:
      if (path.size() != 1 || path.front() >= instruction.From(4).size()) return std::nullopt;
      return SourceAmong(replay, instruction.From(2, 2).first(2), instruction[4 + path.front()], moment);
    case spv::OpSelect:
    case spv::OpVectorExtractDynamic:
    case spv::OpVectorInsertDynamic:
      return ChosenFrom(replay, instruction, path, moment);
    case spv::OpLoad: {
      const Memory::Address address = AddressOf(replay, source);
      if (replay.memory().RootOf(address.root).sharing != Memory::Sharing::kPrivate) return std::nullopt;
      return SourceInPrivateMemory(replay, address, moment);
    }
    default:
      return std::nullopt;
  }
}

std::optional<Scalar> ReadRecorded(const Replay& replay, const Source& source) {
  const CodeInstruction& code = replay.InstructionAt(source.number);
  if (code.recorded == 0) return std::nullopt;
  const std::vector<spirv::ValuePart>& parts = replay.code().PartsOf(code.recorded);
  const auto after = std::ranges::upper_bound(parts, source.path, {}, &spirv::ValuePart::path);
  if (after == parts.begin()) return std::nullopt;
  const spirv::ValuePart& part = after[-1];
  const spirv::Module& module = replay.code().module();
  const ArgumentType type = ArgumentTypeOf(module, module.Definition(part.type));
  const uint32_t component = type.components == 1 || source.path.empty() ? 0 : source.path.back();
  if (source.path.size() != part.path.size() + (type.components == 1 ? 0 : 1) ||
      component >= type.components || !std::equal(part.path.begin(), part.path.end(), source.path.begin()))
    return std::nullopt;

  // The indices of an access come between the first record's part of the value and the rest.
  const size_t index_words = code.site->format.words() - code.value_words;
  const size_t first = part.first_word + (part.first_word < code.value_words ? 0 : index_words);
  const std::span<const uint32_t> words = replay.WordsOf(source.number);
  if (first + type.words() > words.size()) return std::nullopt;
  return Scalar(type, words.subspan(first), component);
}

std::optional<Scalar> ReadConstant(const spirv::Module& module, const Source& source) {
  const Instruction constant = module.Definition(source.number);
  Instruction type = module.Definition(constant[0]);
  for (const uint32_t index : source.path)
    type = module.Definition(type[type.op() == spv::OpTypeStruct ? index + 1 : 1]);
  const ArgumentType scalar = ArgumentTypeOf(module, type);
  if (scalar.kind >= ScalarKind::kPointer || scalar.components != 1) return std::nullopt;
  std::array<uint32_t, 2> words{constant.op() == spv::OpConstantTrue ? 1U : 0U};
  if (constant.op() == spv::OpConstant)
    std::copy_n(constant.From(2, scalar.words()).begin(), scalar.words(), words.begin());
  if (scalar.kind == ScalarKind::kFloat && scalar.bits == 16)
    words[0] = std::bit_cast<uint32_t>(FloatFromHalf(words[0]));
  return Scalar(scalar, words, 0);
}

}  // namespace

std::string_view DescribeAbsence(Source::Kind kind) {
  return kind == Source::Kind::kUnset          ? "<unset>"
         : kind == Source::Kind::kOptimizedOut ? "<optimized out>"
         : kind == Source::Kind::kNotRead      ? "<not read>"
                                               : "<not recorded>";
}

Source SourceOfId(const Replay& replay, Id id, Path path, Moment moment) {
  if (const std::optional<Moment> event = replay.DefinitionOf(id, moment)) {
    if (replay.InstructionAt(*event).op() == spv::OpUndef) return {Source::Kind::kUnset};
    return {Source::Kind::kEvent, *event, std::move(path)};
  }
  const std::optional<Instruction> definition = replay.code().module().FindDefinition(id);
  switch (definition ? definition->op() : spv::OpNop) {
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite:
      return SourceInConstruction(replay, *definition, path, moment);
    case spv::OpConstant:
    case spv::OpConstantTrue:
    case spv::OpConstantFalse:
    case spv::OpConstantNull:
      return {Source::Kind::kConstant, id, std::move(path)};
    case spv::OpUndef:
      return {Source::Kind::kUnset};
    default:
      return {};
  }
}

Source SourceOfWrite(const Replay& replay, const Memory::Address& address, Memory::Access write) {
  const Memory& memory = replay.memory();
  const Instruction instruction = replay.InstructionAt(write.moment).instruction;
  Path path = Tail(address.path, write.depth);
  if (spirv::IsVariable(instruction.op())) return InitialValue(replay, instruction, path, write.moment);
  if (memory.AddressOf(replay.events()[write.moment].link).path.size() != write.depth) return {};
  if (instruction.op() == spv::OpStore || instruction.op() == spv::OpAtomicStore)
    return {Source::Kind::kEvent, write.moment, std::move(path)};
  if (instruction.op() != spv::OpCopyMemory) return {};
  Memory::Address copied = memory.AddressOf(replay.SourceOfCopy(write.moment));
  copied.path = Concatenate(copied.path, path);
  return SourceInMemory(replay, copied, write.moment);
}

Source SourceInMemory(const Replay& replay, const Memory::Address& address, Moment moment) {
  using Kind = Memory::Kind;
  const Memory& memory = replay.memory();
  const Memory::Sharing sharing = memory.RootOf(address.root).sharing;
  const auto holds = [&](Moment first, Moment last) {
    return sharing <= Memory::Sharing::kReadOnly || !replay.HasBarrierBetween(first, last);
  };
  const auto loaded = [&](Memory::Access read) {
    return Source{Source::Kind::kEvent, read.moment, Tail(address.path, read.depth)};
  };
  const std::optional<Memory::Access> write = memory.Last(Kind::kWrite, address, moment);
  Source stored{Source::Kind::kNotRead};
  if (sharing == Memory::Sharing::kPrivate) {
    stored = SourceInPrivateMemory(replay, address, moment);
    if (stored.kind != Source::Kind::kNotRecorded) return stored;
  }

  // An atomic reads first, and then writes.
  const std::optional<Memory::Access> read = memory.Last(Kind::kRead, address, moment);
  if (read && (!write || read->moment > write->moment) && holds(read->moment, moment)) return loaded(*read);
  if (write && holds(write->moment, moment)) {
    if (Source own = SourceOfWrite(replay, address, *write); own.kind != Source::Kind::kNotRecorded)
      return own;
  }
  const std::optional<Memory::Access> next_read = memory.Next(Kind::kRead, address, moment);
  const std::optional<Memory::Access> next_write = memory.Next(Kind::kWrite, address, moment);
  if (next_read && (!next_write || next_read->moment <= next_write->moment) &&
      holds(moment, next_read->moment))
    return loaded(*next_read);
  return stored;
}

Memory::Address AddressOf(const Replay& replay, const Source& access) {
  Memory::Address address = replay.memory().AddressOf(replay.events()[access.number].link);
  address.path.insert(address.path.end(), access.path.begin(), access.path.end());
  return address;
}

std::optional<Source> CopiedFrom(const Replay& replay, const Source& source) {
  if (source.kind != Source::Kind::kEvent || replay.InstructionAt(source.number).is_pointer)
    return std::nullopt;
  return CopiedByEvent(replay, source);
}

// A record has only the start of a large composite. The rest is found where it was copied from.
Reading Read(const Replay& replay, Source source) {
  while (source.kind == Source::Kind::kEvent) {
    if (const std::optional<Scalar> scalar = ReadRecorded(replay, source)) return {scalar};
    std::optional<Source> earlier = CopiedFrom(replay, source);
    if (!earlier) return {};
    source = std::move(*earlier);
  }
  if (source.kind == Source::Kind::kConstant) return {ReadConstant(replay.code().module(), source)};
  return {std::nullopt, source.kind};
}

}  // namespace shaderlog::debugger
