#include "lib/debugger/value.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lib/spirv/probes/access.h"

namespace shaderlog::debugger {
namespace {

using spirv::DataType;

constexpr uint32_t kMaxListedParts = 1 << 20;

const DataType& NumberType() {
  static const DataType number{DataType::kScalar};
  return number;
}

spirv::Variable Named(std::string name, const DataType& type) {
  return {.name = std::move(name), .type = &type};
}

std::optional<std::string> NameOfAddress(const Replay& replay, Id pointer, const Memory::Root& root,
                                         std::span<const uint32_t> path) {
  const ShaderCode& code = replay.code();
  if (const spirv::Variable* variable = code.VariableOf(pointer, path);
      variable != nullptr && variable->type->kind != DataType::kOpaque &&
      code.module().TypeOf(pointer)[1] != spv::StorageClassPhysicalStorageBuffer)
    return NameOfPart(variable->name, *variable->type, path.subspan(variable->member ? 1 : 0));
  if (root.sharing == Memory::Sharing::kPrivate &&
      (code.has_lines() || !code.names().Of(pointer).starts_with('%')))
    return std::nullopt;

  // Memory behind a device address goes by the name of what holds the address.
  std::optional<std::string> name;
  if (root.holder) {
    const Memory::Address holder = replay.memory().AddressOf(*root.holder);
    const Memory::Root& outer = replay.memory().RootOf(holder.root);
    if (!outer.holder) name = NameOfAddress(replay, outer.pointer, outer, holder.path);
  }
  const spirv::Instruction type = code.module().TypeOf(pointer);
  return NameOfPart(name.value_or(code.names().Of(pointer)),
                    code.variables().types().Of(type.op() == spv::OpTypePointer ? type[2] : 0), path);
}

}  // namespace

std::string TextOf(const Scalar& scalar, Radix radix) {
  if (scalar.type().kind == ScalarKind::kBool) return scalar.AsUnsigned() != 0 ? "true" : "false";
  if (radix == Radix::kHexadecimal && scalar.type().kind != ScalarKind::kFloat)
    return fmt::format("{:#x}", scalar.AsUnsigned() & ~uint64_t{0} >> (64 - scalar.type().bits));
  std::string text;
  scalar.AppendTo(text);
  return text;
}

bool IsNan(const std::optional<Scalar>& scalar) {
  return scalar && scalar->type().kind == ScalarKind::kFloat && std::isnan(scalar->AsFloat());
}

std::string NameOfPart(std::string name, const DataType& type, std::span<const uint32_t> path) {
  spirv::VariablePart part(Named(std::move(name), type));
  for (const uint32_t index : path) {
    if (index == Memory::kUnknownIndex) return part.name + "[?]";
    const DataType::Kind kind = part.type->kind;
    if (kind <= DataType::kScalar || (kind == DataType::kStruct && index >= part.length())) break;
    part = part.At(index);
  }
  return part.name;
}

std::optional<std::string> NameOfAccess(const Replay& replay, Moment event, const Path& within) {
  const CodeInstruction& code = replay.InstructionAt(event);
  if (code.accesses.empty()) return std::nullopt;
  const Memory::Address address = AddressOf(replay, {Source::Kind::kEvent, event, within});
  const Memory::Root& root = replay.memory().RootOf(address.root);
  // A parameter may point into the middle of the caller's variable.
  const spirv::PointerPath written(replay.code().module(), code.accesses.back().pointer);
  const size_t depth = written.links.size() + within.size();
  if (replay.code().module().Definition(written.root).op() == spv::OpFunctionParameter &&
      depth <= address.path.size()) {
    if (auto name = NameOfAddress(replay, written.root, root, std::span(address.path).last(depth)))
      return name;
  }
  return NameOfAddress(replay, root.pointer, root, address.path);
}

Value::Value(const Replay& replay, const spirv::Variable& variable, Locator locate,
             std::optional<Memory::Address> address)
    : replay_(&replay), part_(variable), locate_(std::move(locate)), address_(std::move(address)) {}

Value::Value(std::string name, Scalar computed)
    : part_(Named(std::move(name), NumberType())), computed_(computed) {}

Value Value::OfEvent(const Replay& replay, std::string name, Moment event) {
  const CodeInstruction& code = replay.InstructionAt(event);
  const Id subject = code.op() == spv::OpStore ? code.instruction[1]
                     : code.recorded != 0      ? code.recorded
                                               : code.result;
  return {replay, Named(std::move(name), replay.code().TypeOf(subject)), [event](const Path& path) {
            return Source{Source::Kind::kEvent, event, path};
          }};
}

Value Value::OfId(const Replay& replay, std::string name, Id id, Moment moment) {
  return {replay, Named(std::move(name), replay.code().TypeOf(id)),
          [&replay, id, moment](const Path& path) { return SourceOfId(replay, id, path, moment); }};
}

std::string Value::TypeName() const {
  if (computed_) return computed_->type().Name();
  return part_.swizzle.empty() ? type().name
                               : fmt::format("{}x{}", type().element->name, part_.swizzle.size());
}

Value Value::WithPart(spirv::VariablePart part) const {
  Value value = *this;
  value.part_ = std::move(part);
  return value;
}

Path Value::path() const {
  Path path;
  std::ranges::transform(part_.path, std::back_inserter(path), &spirv::VariablePart::Index::constant);
  return path;
}

std::optional<std::vector<uint32_t>> Value::SparseIndices() const {
  if (type().kind != DataType::kArray) return std::nullopt;
  if (!address_) return type().length ? std::nullopt : std::optional(Path{0});
  Memory::Address address = *address_;
  std::ranges::copy(path(), std::back_inserter(address.path));
  const Memory& memory = replay_->memory();
  const bool is_whole = memory.RootOf(address.root).sharing == Memory::Sharing::kPrivate ||
                        memory.Next(Memory::Kind::kRead, address, 0) ||
                        memory.Next(Memory::Kind::kWrite, address, 0);
  if (type().length && is_whole) return std::nullopt;
  return memory.IndicesUsed(address);
}

std::vector<uint32_t> Value::Indices() const {
  if (std::optional<std::vector<uint32_t>> sparse = SparseIndices()) return std::move(*sparse);
  std::vector<uint32_t> indices(std::min(part_.length().value_or(0), kMaxListedParts));
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::vector<Value> Value::Scalars(size_t limit) const {
  std::vector<Value> scalars;
  AddScalars(scalars, limit);
  return scalars;
}

// An empty composite uses up some of the budget too, so that no type takes long.
void Value::AddScalars(std::vector<Value>& scalars, size_t& budget) const {
  const std::vector<uint32_t> indices = Indices();
  if (indices.empty() && budget != 0) {
    --budget;
    if (!is_composite()) scalars.push_back(*this);
  }
  for (auto index = indices.begin(); index != indices.end() && budget != 0; ++index)
    At(*index).AddScalars(scalars, budget);
}

Source Value::Locate() const {
  if (computed_) return {};
  if (type().kind != DataType::kOpaque) return locate_(path());
  const bool is_gone =
      variable().is_local() && variable().id == 0 && locate_(path()).kind == Source::Kind::kOptimizedOut;
  return {is_gone ? Source::Kind::kOptimizedOut : Source::Kind::kNotRecorded};
}

Reading Value::Read() const { return computed_ ? Reading{computed_} : debugger::Read(*replay_, Locate()); }

bool Value::IsKnown() const {
  return std::ranges::any_of(Scalars(), [](const Value& scalar) { return scalar.Read().scalar.has_value(); });
}

bool Value::HasNan() const {
  return std::ranges::any_of(Scalars(), [](const Value& scalar) { return IsNan(scalar.Read().scalar); });
}

std::string Value::Text(size_t max_scalars, Radix radix) const {
  std::string text;
  AppendTo(text, max_scalars, radix);
  return text;
}

void Value::AppendTo(std::string& text, size_t& budget, Radix radix) const {
  if (!is_composite()) {
    const Reading reading = Read();
    text += reading.scalar ? TextOf(*reading.scalar, radix) : DescribeAbsence(reading.why_absent);
    budget -= std::min<size_t>(budget, 1);
    return;
  }
  const bool is_sparse = SparseIndices().has_value();
  std::vector<std::string> values, entries;
  bool is_cut = false;
  for (const uint32_t index : Indices()) {
    is_cut = budget == 0;
    if (is_cut) break;
    At(index).AppendTo(values.emplace_back(), budget, radix);
    if (is_sparse && values.back() == DescribeAbsence(Source::Kind::kNotRead)) continue;
    const std::string label = is_sparse                          ? fmt::format("[{}] = ", index)
                              : type().kind == DataType::kStruct ? type().members[index].name + " = "
                                                                 : "";
    entries.push_back(label + values.back());
  }
  if (values.empty()) budget -= std::min<size_t>(budget, 1);
  if (is_cut) entries.emplace_back("...");
  // Where no part has a value, one mention will do.
  if (is_sparse && entries.empty()) {
    text += DescribeAbsence(Source::Kind::kNotRead);
  } else if (!is_cut && !values.empty() && values.front().starts_with('<') &&
             std::ranges::count(values, values.front()) == std::ssize(values)) {
    text += values.front();
  } else {
    const std::string_view brackets = type().kind == DataType::kVector                ? "()"
                                      : is_sparse || type().kind == DataType::kStruct ? "{}"
                                                                                      : "[]";
    text += brackets[0] + Join(entries, ", ") + brackets[1];
  }
}

}  // namespace shaderlog::debugger
