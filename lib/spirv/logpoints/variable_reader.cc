#include "lib/spirv/logpoints/variable_reader.h"

#include <algorithm>

#include "lib/spirv/probes/access.h"
#include "lib/spirv/types.h"
#include "lib/spirv/value_words.h"

namespace shaderlog::spirv {
namespace {

constexpr size_t kMaxReads = 4096;  // At one point, so that the shader still compiles.

bool IsScalar(ArgumentType type) { return type.kind != ScalarKind::kOpaque && type.components == 1; }

}  // namespace

VariableReader::VariableReader(Builder& code, Variables& variables, const PushBlock& push_block,
                               const ProgramPoint& point)
    : code_(code),
      editor_(code.editor()),
      module_(editor_.module()),
      variables_(variables),
      push_block_(push_block),
      point_(point) {}

// A computed index counts as 0 here.
std::optional<Location> VariableReader::Locate(const VariablePart& part) {
  if (!part.variable.obstacle.empty())
    Fail("'{}' can't be read, since {}", part.variable.name, part.variable.obstacle);
  std::vector<uint32_t> path;
  std::ranges::transform(part.path, std::back_inserter(path), &VariablePart::Index::constant);
  return variables_.Locate(part.variable, path, point_);
}

// Returns the code's own type for the first `depth` indices of the path, which debug information may
// contradict.
Instruction VariableReader::TypeAt(const Location& location, size_t depth) const {
  Instruction type = location.is_in_memory ? PointeeOf(module_, location.id) : module_.TypeOf(location.id);
  for (const uint32_t index : std::span(location.path).first(depth)) {
    const bool is_struct = type.op() == spv::OpTypeStruct;
    const bool is_array = type.op() == spv::OpTypeArray || type.op() == spv::OpTypeRuntimeArray;
    if (!is_struct && index >= FixedLength(module_, type).value_or(is_array ? ~0U : 0))
      Fail("the module's debug information doesn't fit its types");
    type = module_.Definition(type[is_struct ? size_t{index} + 1 : 1]);
  }
  return type;
}

Id VariableReader::LengthOf(const VariablePart& container) {
  if (container.length()) return code_.Constant(*container.length());
  const std::optional<Location> location = Locate(container);
  if (!location) Fail("'{}' is optimized out", container.name);
  const Instruction type = TypeAt(*location, location->path.size());
  if (type.op() == spv::OpTypeArray) return EmitLength(code_, type);
  if (type.op() != spv::OpTypeRuntimeArray || location->path.size() != 1)
    Fail("'{}' has no known length", container.name);
  return code_.Uint(spv::OpArrayLength, {location->id, location->path.front()});
}

VariablePart VariableReader::ElementOf(VariablePart container, const Number& index) {
  const Id is_in_range = Int128Emitter(code_).IsBelow(index.integer, LengthOf(container));
  std::ranges::copy(index.requirements, std::back_inserter(container.requirements));
  container.requirements.push_back(is_in_range);
  VariablePart element = container.At(0);
  element.path.back().computed =
      code_.Uint(spv::OpSelect, {is_in_range, index.integer[0], code_.Constant(0)});
  return element;
}

std::optional<ScalarWords> VariableReader::Read(const VariablePart& scalar) {
  ++reads_;
  if (reads_ > kMaxReads) Fail("it would take over {} reads", Grouped(kMaxReads));
  const std::optional<Location> location = Locate(scalar);
  if (!location) return std::nullopt;
  const auto computed = std::ranges::find_if(scalar.path, &VariablePart::Index::computed);
  // Only memory takes a computed index, and push constants only one that all invocations share.
  const bool takes_indices = location->is_in_memory &&
                             scalar.variable.kind != Variable::Kind::kPushConstant &&
                             std::cmp_less_equal(scalar.path.end() - computed, location->path.size());
  if (computed != scalar.path.end() && !takes_indices)
    return ReadEachChoice(scalar, static_cast<size_t>(computed - scalar.path.begin()));
  return location->is_in_memory ? Load(scalar, *location) : Extract(*location);
}

// Reads every element that the computed index at `depth` may choose, and selects among them.
std::optional<ScalarWords> VariableReader::ReadEachChoice(const VariablePart& scalar, size_t depth) {
  const DataType* container = scalar.variable.type;
  for (const VariablePart::Index& index : std::span(scalar.path).first(depth))
    container = &container->Part(index.constant);
  if (!container->length) Fail("'{}' has no known length", scalar.variable.name);
  std::optional<ScalarWords> chosen;
  VariablePart choice = scalar;
  for (uint32_t index = 0; index < *container->length; ++index) {
    choice.path[depth] = {index};
    const std::optional<ScalarWords> element = Read(choice);
    if (!element || (chosen && chosen->type != element->type)) return std::nullopt;
    if (!chosen) chosen = element;
    const Id is_chosen = code_.Bool(spv::OpIEqual, {scalar.path[depth].computed, code_.Constant(index)});
    for (size_t word = 0; word < chosen->words.size(); ++word)
      chosen->words[word] = code_.Uint(spv::OpSelect, {is_chosen, element->words[word], chosen->words[word]});
  }
  return chosen;
}

// A vector is converted whole, since nothing else may be done with one of a type that is only for storage.
std::optional<ScalarWords> VariableReader::Extract(const Location& location) {
  const size_t depth = location.path.size();
  const ArgumentType scalar = ArgumentTypeOf(module_, TypeAt(location, depth));
  if (!IsScalar(scalar)) return std::nullopt;
  const bool is_component = depth != 0 && TypeAt(location, depth - 1).op() == spv::OpTypeVector;
  const std::span<const uint32_t> outer = std::span(location.path).first(is_component ? depth - 1 : depth);
  const Instruction type = TypeAt(location, outer.size());
  if (ArgumentTypeOf(module_, type).kind == ScalarKind::kOpaque) return std::nullopt;
  const Id value =
      outer.empty() ? location.id : code_.Value(spv::OpCompositeExtract, type[0], {location.id}, outer);
  const std::vector<Id> words = EmitWords(code_, value, type);
  const std::span own =
      std::span(words).subspan(is_component ? location.path.back() * scalar.words() : 0, scalar.words());
  return ScalarWords{scalar, {own.begin(), own.end()}};
}

std::optional<ScalarWords> VariableReader::Load(const VariablePart& scalar, const Location& location) {
  const Instruction type = TypeAt(location, location.path.size());
  const ArgumentType argument = ArgumentTypeOf(module_, type);
  if (!IsScalar(argument)) return std::nullopt;
  std::vector<Id> indices;
  for (size_t from_end = location.path.size(); from_end != 0; --from_end) {
    const Id computed =
        from_end <= scalar.path.size() ? scalar.path[scalar.path.size() - from_end].computed : 0;
    indices.push_back(computed != 0 ? computed : code_.Constant(location.path[indices.size()]));
  }
  if (scalar.variable.kind == Variable::Kind::kPushConstant)
    return ScalarWords{argument, EmitWords(code_, push_block_.LoadOwn(code_, type[0], indices), type)};
  if (scalar.variable.kind != Variable::Kind::kBuffer)
    return ScalarWords{argument, LoadWords(code_, location, type, indices)};

  // A buffer's array may have no element at all, so the load goes into a function that can skip it.
  AllowReading(location.id);
  std::vector<Id> arguments{code_.All(scalar.requirements)};
  std::ranges::copy(indices, std::back_inserter(arguments));
  std::vector<Id> parameter_types(arguments.size(), editor_.Uint());
  parameter_types.front() = editor_.Bool();
  const Id result = editor_.Vector(editor_.Uint(), argument.words());
  FunctionBuilder guarded(editor_, parameter_types, result);
  for (size_t i = 0; i < indices.size(); ++i) {
    if (indices[i] != code_.Constant(location.path[i])) indices[i] = guarded.parameters()[i + 1];
  }
  const auto load = [&] { return guarded.FromBits(result, LoadWords(guarded, location, type, indices)); };
  const Id function =
      guarded.Finish(guarded.Choose(guarded.parameters()[0], load, editor_.Null(result), result));
  return ScalarWords{argument, code_.BitsOf(code_.Value(spv::OpFunctionCall, result, {function}, arguments),
                                            result, argument.words())};
}

std::vector<Id> VariableReader::LoadWords(Builder& code, const Location& location, Instruction type,
                                          std::span<const Id> indices) {
  const auto storage = static_cast<spv::StorageClass>(module_.TypeOf(location.id)[1] & spv::StorageClassMax);
  const Id pointer = indices.empty() ? location.id
                                     : code.Value(spv::OpAccessChain, editor_.Pointer(storage, type[0]),
                                                  {location.id}, indices);
  return EmitWords(code, code.Value(spv::OpLoad, type[0], {pointer}), type);
}

// Takes away a buffer's `writeonly`.
void VariableReader::AllowReading(Id buffer) {
  for (const Id target : {buffer, PointeeOf(module_, buffer)[0]}) {
    for (const Instruction annotation : module_.Annotations(target)) {
      if (annotation[annotation.op() == spv::OpMemberDecorate ? 2 : 1] == spv::DecorationNonReadable)
        editor_.Remove(annotation);
    }
  }
}

}  // namespace shaderlog::spirv
