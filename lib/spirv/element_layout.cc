#include "lib/spirv/element_layout.h"

#include <algorithm>
#include <functional>

#include "lib/record/limits.h"
#include "lib/spirv/debug/debug_info.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

// A malformed module's types may refer to themselves.
constexpr int kMaxDepth = 32;
constexpr int kMaxTypesVisited = 4096;

bool IsArray(Instruction type) {
  return type.op() == spv::OpTypeArray || type.op() == spv::OpTypeRuntimeArray;
}

// Returns whether a scalar or a vector is of floats such as bfloat16.
bool HasOwnEncoding(const Module& module, Instruction type) {
  if (type.op() == spv::OpTypeVector) type = module.Definition(type[1]);
  return type.op() == spv::OpTypeFloat && type.operand_count() > 2;
}

// A debug name can be any text, but an argument's name must be an identifier.
std::string Identifier(std::string_view name) {
  constexpr size_t kMaxBytes = 64;
  std::string identifier(name.substr(0, kMaxBytes));
  const auto is_plain = [](char c) {
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
  };
  std::ranges::replace_if(identifier, std::not_fn(is_plain), '_');
  return identifier;
}

// A member of a struct, which also says how any matrices within it are laid out.
struct MemberRef {
  Id parent;
  uint32_t index;
};

// Flattens the type of a buffer's element into a format, with the type and the offset of each field.
class Flattener {
 public:
  explicit Flattener(const Module& module) : module_(module), names_(module) {}

  ReflectedElement Reflect(Id variable) {
    std::string name = NameOf(variable);
    Instruction type = PointeeOf(module_, variable);
    if (IsArray(type)) type = module_.Definition(type[1]);  // An array of descriptors.
    MemberRef holder{};
    uint64_t start = 0;
    for (int depth = 0; type.op() == spv::OpTypeStruct && type.operand_count() > 1 && depth < kMaxDepth;
         ++depth) {
      holder = {type[0], static_cast<uint32_t>(type.operand_count() - 2)};
      start += Require(holder, spv::DecorationOffset);
      // Compilers wrap a bare array in a struct, whose one member they name as they please.
      if (std::string member = NameOf(holder); !member.empty() && (name.empty() || holder.index != 0)) {
        name = std::move(member);
      }
      type = module_.Definition(type[holder.index + 1]);
    }
    if (!IsArray(type)) Fail("the shader's buffer doesn't end with an array");

    const Instruction element = module_.Definition(type[1]);
    if (name.empty()) name = "value";
    Add(element, element.op() == spv::OpTypeStruct ? "" : name, 0, holder, 0);
    ElementLayout layout{PrintfFormat(std::move(format_), types_), std::move(offsets_), StrideOf(type),
                         static_cast<uint32_t>(start)};
    if (types_.empty() || layout.Extent() > layout.stride || layout.start != start) {
      Fail("the shader's buffer has elements that are empty or overlap");
    }
    return {std::move(layout), is_full_};
  }

 private:
  void Add(Instruction type, const std::string& path, uint64_t offset, MemberRef holder, int depth) {
    ++types_visited_;
    if (depth > kMaxDepth || types_visited_ > kMaxTypesVisited)
      Fail("the shader's buffer is too deeply nested");
    if (type.op() == spv::OpTypeStruct) {
      for (MemberRef member{type[0], 0}; member.index + 1 < type.operand_count() && !is_full_;
           ++member.index) {
        std::string name = NameOf(member);
        if (name.empty()) name = fmt::format("field{}", member.index);
        Add(module_.Definition(type[member.index + 1]),
            path.empty() ? name : fmt::format("{}.{}", path, name),
            offset + Require(member, spv::DecorationOffset), member, depth + 1);
      }
    } else if (type.op() == spv::OpTypeArray) {
      for (uint64_t i = 0; i < LengthOf(type) && !is_full_; ++i) {
        Add(module_.Definition(type[1]), fmt::format("{}[{}]", path, i), offset + i * StrideOf(type), holder,
            depth + 1);
      }
    } else if (HasOwnEncoding(module_, type)) {
      Fail("the shader's buffer has a field, {}, whose floats aren't IEEE 754's", path);
    } else if (type.op() == spv::OpTypeMatrix) {
      AddMatrix(type, path, offset, holder);
    } else {
      const ArgumentType value = ArgumentTypeOf(module_, type);
      AddValue(value, path, offset, value.bits / 8);
    }
  }

  void AddMatrix(Instruction type, const std::string& path, uint64_t offset, MemberRef holder) {
    const ArgumentType column = ArgumentTypeOf(module_, module_.Definition(type[1]));
    uint64_t between_columns = Require(holder, spv::DecorationMatrixStride);
    uint64_t between_rows = column.bits / 8;
    if (module_.MemberDecoration(holder.parent, holder.index, spv::DecorationRowMajor)) {
      std::swap(between_columns, between_rows);
    }
    for (uint32_t i = 0; i < type[2] && !is_full_; ++i) {
      AddValue(column, fmt::format("{}[{}]", path, i), offset + i * between_columns, between_rows);
    }
  }

  void AddValue(ArgumentType type, const std::string& path, uint64_t offset, uint64_t step) {
    if (type.kind == ScalarKind::kOpaque || offset + type.components * step > UINT32_MAX) {
      Fail("the shader's buffer has a field, {}, that can't be read", path);
    }
    constexpr std::string_view kLetterByKind = "udgup";
    const std::string field = fmt::format("{}{}=%{}{}", format_.empty() ? "" : " ", path,
                                          type.components > 1 ? fmt::format("v{}", type.components) : "",
                                          kLetterByKind[static_cast<size_t>(type.kind)]);
    is_full_ = words_ + type.words() > kMaxRecordWords || format_.size() + field.size() > kMaxTextBytes;
    if (is_full_) return;
    format_ += field;
    words_ += type.words();
    types_.push_back(type);
    for (uint32_t i = 0; i < type.components; ++i)
      offsets_.push_back(static_cast<uint32_t>(offset + i * step));
  }

  std::string NameOf(Id id) const { return Identifier(names_.Of(id).value_or("")); }

  std::string NameOf(MemberRef member) const {
    return Identifier(names_.OfMember(member.parent, member.index).value_or(""));
  }

  uint32_t Require(MemberRef member, spv::Decoration decoration) const {
    const std::optional<uint32_t> value = module_.MemberDecoration(member.parent, member.index, decoration);
    if (!value) Fail("the shader's buffer has a member with no explicit layout");
    return *value;
  }

  uint32_t StrideOf(Instruction array) const {
    const std::optional<uint32_t> stride = module_.Decoration(array[0], spv::DecorationArrayStride);
    if (!stride) Fail("the shader's buffer has an array with no stride");
    return *stride;
  }

  // Offsets are fixed in the module, so they follow the default of a specialization constant too.
  uint32_t LengthOf(Instruction array) const {
    const Instruction length = module_.Definition(array[2]);
    if (length.op() != spv::OpConstant && length.op() != spv::OpSpecConstant) {
      Fail("the shader's buffer has an array whose length is computed");
    }
    return length[2];
  }

  const Module& module_;
  const DebugNames names_;
  std::string format_;
  std::vector<ArgumentType> types_;
  std::vector<uint32_t> offsets_;
  uint32_t words_ = 0;
  bool is_full_ = false;
  int types_visited_ = 0;
};

}  // namespace

ReflectedElement ReflectElement(const Module& module, Id variable) {
  return Flattener(module).Reflect(variable);
}

}  // namespace shaderlog::spirv
