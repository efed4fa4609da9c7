#include "lib/spirv/debug/data_type.h"

#include <algorithm>
#include <map>

#include "lib/base/error.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

constexpr size_t kMaxTypeDepth = 32;
constexpr size_t kMaxTypeNameBytes = 64;

DataType ScalarType(ArgumentType scalar) {
  return scalar.kind == ScalarKind::kOpaque || !scalar.IsValid() ? DataType()
                                                                 : DataType{DataType::kScalar, scalar.Name()};
}

// Returns a vector of scalars, or a matrix of vectors.
DataType Repeated(const DataType& element, uint32_t length) {
  const bool fits = element.kind == DataType::kScalar || element.kind == DataType::kVector;
  if (!fits || length == 0 || length > ArgumentType::kMaxComponents) return {};
  return {element.kind == DataType::kScalar ? DataType::kVector : DataType::kMatrix,
          fmt::format("{}x{}", element.name, length), length, &element};
}

DataType ArrayOf(const DataType& element, std::optional<uint32_t> length) {
  if (element.kind == DataType::kOpaque) return {};
  if (length == 0U) length.reset();
  std::string name = element.name;
  name.insert(std::min(name.find('['), name.size()), length ? fmt::format("[{}]", *length) : "[]");
  return {DataType::kArray, std::move(name), length, &element};
}

DataType StructOf(std::string_view name, std::vector<DataType::Member> members) {
  return {DataType::kStruct, std::string(name.empty() ? "struct" : name.substr(0, kMaxTypeNameBytes)),
          static_cast<uint32_t>(members.size()), nullptr, std::move(members)};
}

ScalarKind KindOfEncoding(uint32_t encoding) {
  switch (encoding) {
    case NonSemanticShaderDebugInfo100Boolean:
      return ScalarKind::kBool;
    case NonSemanticShaderDebugInfo100Float:
      return ScalarKind::kFloat;
    case NonSemanticShaderDebugInfo100Signed:
      return ScalarKind::kSigned;
    case NonSemanticShaderDebugInfo100Unsigned:
      return ScalarKind::kUnsigned;
    default:
      return ScalarKind::kOpaque;
  }
}

}  // namespace

const DataType& TypeTable::Of(Id type) {
  static const DataType opaque;
  // A type that refers to itself finds this placeholder.
  const auto [entry, is_new] = by_id_.try_emplace(type, &opaque);
  const std::optional<Instruction> definition = module_.FindDefinition(type);
  if (!is_new || !definition || depth_ == kMaxTypeDepth) return *entry->second;
  ++depth_;
  DataType read = definition->op() == spv::OpExtInst ? ReadDebugType(*definition) : Read(*definition);
  --depth_;
  by_id_[type] = &types_.emplace_back(std::move(read));
  return types_.back();
}

DataType TypeTable::Read(Instruction type) {
  switch (type.op()) {
    case spv::OpTypeVector:
    case spv::OpTypeMatrix:
      return Repeated(Of(type[1]), type[2]);
    case spv::OpTypeArray:
      return ArrayOf(Of(type[1]), module_.Constant(type[2]));
    case spv::OpTypeRuntimeArray:
      return ArrayOf(Of(type[1]), std::nullopt);
    case spv::OpTypeStruct:
      return ReadStruct(type);
    default:
      return ScalarType(ArgumentTypeOf(module_, type));
  }
}

DataType TypeTable::ReadStruct(Instruction type) {
  std::vector<DataType::Member> members;
  for (const Id member : type.From(1)) {
    const auto index = static_cast<uint32_t>(members.size());
    std::string name(names_.OfMember(type[0], index).value_or(""));
    const std::optional<uint32_t> built_in = module_.MemberDecoration(type[0], index, spv::DecorationBuiltIn);
    if (name.empty()) name = built_in ? BuiltInName(*built_in) : fmt::format("m{}", index);
    members.push_back({std::move(name), &Of(member)});
  }
  return StructOf(names_.Of(type[0]).value_or(""), std::move(members));
}

DataType TypeTable::ReadDebugType(Instruction type) {
  const auto number = [&](size_t operand) { return module_.Constant(type[operand]).value_or(0); };
  switch (debug_set_.OpOf(type).value_or(NonSemanticShaderDebugInfo100DebugInfoNone)) {
    case NonSemanticShaderDebugInfo100DebugTypeBasic:
      return ScalarType({KindOfEncoding(number(6)), static_cast<uint8_t>(std::min(number(5), 255U))});
    case NonSemanticShaderDebugInfo100DebugTypeVector:
    case NonSemanticShaderDebugInfo100DebugTypeMatrix:
      return Repeated(Of(type[4]), number(5));
    case NonSemanticShaderDebugInfo100DebugTypeArray:
      return ReadDebugArray(type);
    case NonSemanticShaderDebugInfo100DebugTypeComposite:
      return ReadDebugStruct(type);
    case NonSemanticShaderDebugInfo100DebugTypeQualifier:
    case NonSemanticShaderDebugInfo100DebugTypePointer:  // Of an `inout` parameter.
      return Of(type[4]);
    case NonSemanticShaderDebugInfo100DebugTypedef:
      return Of(type[5]);
    default:
      return {};
  }
}

// The outermost dimension comes first.
DataType TypeTable::ReadDebugArray(Instruction type) {
  const std::span<const Id> lengths = type.From(5, 1);
  if (lengths.size() > kMaxTypeDepth) return {};
  const DataType* element = &Of(type[4]);
  for (size_t inner = lengths.size() - 1; inner != 0; --inner)
    element = &types_.emplace_back(ArrayOf(*element, module_.Constant(lengths[inner])));
  return ArrayOf(*element, module_.Constant(lengths.front()));
}

DataType TypeTable::ReadDebugStruct(Instruction type) {
  std::vector<DataType::Member> members;
  for (const Id id : type.From(13)) {
    const std::optional<Instruction> member = module_.FindDefinition(id);
    if (member && debug_set_.OpOf(*member) == NonSemanticShaderDebugInfo100DebugTypeMember)
      members.push_back({std::string(module_.String((*member)[4])), &Of((*member)[5])});
  }
  // glslang 12 gives all members of one type the name of the last, so a shared name tells nothing.
  std::map<std::string, size_t> uses;
  for (const DataType::Member& member : members) ++uses[member.name];
  for (size_t index = 0; index < members.size(); ++index) {
    if (uses[members[index].name] > 1) members[index].name = fmt::format("m{}", index);
  }
  // Images and samplers are composites with no members.
  return members.empty() ? DataType() : StructOf(module_.String(type[4]), std::move(members));
}

std::string BuiltInName(uint32_t built_in) {
  static constexpr std::pair<uint32_t, std::string_view> kNames[] = {
#include "built_ins.inc"
  };
  const auto* found =
      std::ranges::find_if(kNames, [&](const auto& entry) { return entry.first == built_in; });
  if (found == std::end(kNames)) return fmt::format("gl_BuiltIn{}", built_in);
  std::string name = fmt::format("gl_{}", found->second);
  // GLSL has "gl_WorkGroupID" for SPIR-V's "WorkgroupId".
  if (const size_t group = name.find("Workgroup"); group != std::string::npos) name[group + 4] = 'G';
  if (name.ends_with("Id")) name.back() = 'D';
  return name;
}

}  // namespace shaderlog::spirv
