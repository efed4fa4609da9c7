#include "lib/spirv/uninit/dependence.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "lib/base/error.h"
#include "lib/spirv/pointers.h"

namespace shaderlog::spirv::uninit {
namespace {

bool IsBetween(spv::Op op, spv::Op first, spv::Op last) { return op >= first && op <= last; }

// Collects the terms of one instruction's result.
class TermCollector {
 public:
  TermCollector(const Module& module, const Components& components, Instruction instruction)
      : module_(module),
        components_(components),
        in_(instruction),
        count_(components.InType(instruction[0])),
        terms_(count_) {}

  std::optional<Dependence> Collect() {
    if (count_ == 0 || !(AddCopies() || AddProducts() || AddArithmetic())) return std::nullopt;
    return std::move(terms_);
  }

 private:
  uint32_t CountOf(Id value) const { return components_.InValue(value); }

  void Add(uint32_t result, const Term& term) {
    if (result >= count_) Fail("malformed SPIR-V: %{} has too few parts", in_[1]);
    terms_[result].push_back(term);
  }

  // Returns the scalar of an operand that lines up with one of the result. A lone scalar lines up with all.
  Component Beside(Id operand, uint32_t result) const {
    return {operand, result % std::max(CountOf(operand), 1U)};
  }

  void Copy(uint32_t to, Component from, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) Add(to + i, {{from.value, from.index + i}, true});
  }

  bool AddCopies() {
    switch (in_.op()) {
      case spv::OpUndef:
        Copy(0, {}, count_);
        return true;
      case spv::OpBitcast:
        if (CountOf(in_[2]) != count_) return false;
        [[fallthrough]];
      case spv::OpCopyObject:
      case spv::OpCopyLogical:
        Copy(0, {in_[2]}, count_);
        return true;
      case spv::OpPhi:
        for (size_t at = 2; at < in_.operand_count(); at += 2) Copy(0, {in_[at]}, count_);
        return true;
      case spv::OpCompositeExtract:
        if (CountOf(in_[2]) != 0)
          Copy(0, {in_[2], components_.OffsetAlong(module_.TypeOf(in_[2]), in_.From(3))}, count_);
        return true;
      case spv::OpCompositeInsert: {
        const uint32_t first = components_.OffsetAlong(module_.Definition(in_[0]), in_.From(4));
        for (uint32_t i = 0; i < count_; ++i)
          Copy(i, i - first < CountOf(in_[2]) ? Component{in_[2], i - first} : Component{in_[3], i}, 1);
        return true;
      }
      case spv::OpConstantComposite:
      case spv::OpSpecConstantComposite:
      case spv::OpCompositeConstruct: {
        uint32_t first = 0;
        for (const Id part : in_.From(2)) {
          for (uint32_t i = 0; i < CountOf(part); ++i, ++first) Copy(first % count_, {part, i}, 1);
        }
        return true;
      }
      case spv::OpVectorShuffle:
        for (uint32_t i = 0; i < count_; ++i) Copy(i, Shuffled(in_[4 + i]), 1);
        return true;
      case spv::OpTranspose:
        for (uint32_t i = 0, rows = RowsOf(in_[1]); i < count_; ++i)
          Copy(i, {in_[2], i % rows * RowsOf(in_[2]) + i / rows}, 1);
        return true;
      default:
        return AddChoices();
    }
  }

  Component Shuffled(uint32_t source) const {
    constexpr uint32_t kNoSource = 0xFFFFFFFF;
    if (source == kNoSource) return {};
    return source < CountOf(in_[2]) ? Component{in_[2], source} : Component{in_[3], source - CountOf(in_[2])};
  }

  bool AddChoices() {
    switch (in_.op()) {
      case spv::OpSelect:
        for (uint32_t i = 0; i < count_; ++i) {
          const Component condition = Beside(in_[2], i);
          Add(i, {condition});
          Add(i, {{in_[3], i}, true, Exception{Exception::kIfEqual, condition, 0}});
          Add(i, {{in_[4], i}, true, Exception{Exception::kIfEqual, condition, 1}});
        }
        return true;
      case spv::OpVectorExtractDynamic:
        Add(0, {{in_[3]}});
        for (uint32_t i = 0; i < CountOf(in_[2]); ++i)
          Add(0, {{in_[2], i}, true, Exception{Exception::kIfDiffers, {in_[3]}, i}});
        return true;
      case spv::OpVectorInsertDynamic:
        for (uint32_t i = 0; i < count_; ++i) {
          Add(i, {{in_[4]}});
          Add(i, {{in_[2], i}, true, Exception{Exception::kIfEqual, {in_[4]}, i}});
          Add(i, {{in_[3]}, true, Exception{Exception::kIfDiffers, {in_[4]}, i}});
        }
        return true;
      default:
        return false;
    }
  }

  // A vector is a matrix of one column.
  uint32_t RowsOf(Id value) const {
    const Instruction type = module_.TypeOf(value);
    return std::max(components_.InType(type[type.op() == spv::OpTypeMatrix ? 1 : 0]), 1U);
  }

  // Either factor hides the other when it is `absorbing`.
  void AddProduct(uint32_t result, Component a, Component b, Exception::Kind kind, uint32_t absorbing = 0) {
    Add(result, {a, false, Exception{kind, b, absorbing}});
    Add(result, {b, false, Exception{kind, a, absorbing}});
  }

  void AddProductByComponent(Id a, Id b, Exception::Kind kind, uint32_t absorbing = 0) {
    for (uint32_t i = 0; i < count_; ++i) AddProduct(i, Beside(a, i), Beside(b, i), kind, absorbing);
  }

  // The left operand is taken for a matrix of that many rows.
  void AddMatrixProduct(uint32_t rows) {
    const uint32_t inner = CountOf(in_[2]) / rows;
    for (uint32_t i = 0; i < count_; ++i) {
      for (uint32_t k = 0; k < inner; ++k)
        AddProduct(i, {in_[2], k * rows + i % rows}, {in_[3], i / rows * inner + k}, Exception::kIfFloatIs);
    }
  }

  bool AddProducts() {
    switch (in_.op()) {
      case spv::OpIMul:
      case spv::OpBitwiseAnd:
      case spv::OpLogicalAnd:
      case spv::OpLogicalOr:
        AddProductByComponent(in_[2], in_[3], Exception::kIfEqual, in_.op() == spv::OpLogicalOr ? 1 : 0);
        return true;
      case spv::OpFMul:
      case spv::OpFmaKHR:
      case spv::OpVectorTimesScalar:
      case spv::OpMatrixTimesScalar:
        AddProductByComponent(in_[2], in_[3], Exception::kIfFloatIs);
        AddByComponent(in_.From(4));
        return true;
      case spv::OpDot:
      case spv::OpVectorTimesMatrix:
        AddMatrixProduct(1);
        return true;
      case spv::OpMatrixTimesVector:
      case spv::OpMatrixTimesMatrix:
      case spv::OpOuterProduct:
        AddMatrixProduct(RowsOf(in_[2]));
        return true;
      default:
        return false;
    }
  }

  // An operand with more scalars than the result gives each a share, as in a packing or a length.
  void AddByComponent(std::span<const Id> operands) {
    for (const Id operand : operands) {
      const uint32_t share = std::max(CountOf(operand) / count_, 1U);
      for (uint32_t i = 0; i < count_ * share; ++i) Add(i / share, {Beside(operand, i)});
    }
  }

  void AddToAll(Component source) {
    for (uint32_t i = 0; i < count_; ++i) Add(i, {source});
  }

  bool AddArithmetic() {
    const spv::Op op = in_.op();
    if (op == spv::OpExtInst) return AddGlsl();
    if (const std::optional<Exchange> exchange = ExchangeOf(in_)) {
      for (uint32_t i = 0; i < count_; ++i) Add(i, {{in_[exchange->operand], i}, !exchange->combines});
    } else if (IsBetween(op, spv::OpImageSampleImplicitLod, spv::OpImageRead)) {
      for (const Component source : TexelAddressOf(module_, components_, in_)) AddToAll(source);
    } else if (op == spv::OpBitcast && CountOf(in_[2]) < count_) {
      for (uint32_t i = 0; i < count_; ++i) Add(i, {{in_[2], i * CountOf(in_[2]) / count_}});
    } else if (op == spv::OpGroupNonUniformBallotBitCount) {
      AddByComponent(in_.From(4));
    } else if (op == spv::OpBitFieldInsert ||  // A word that is filled field by field needs no first value.
               IsBetween(op, spv::OpGroupNonUniformAll, spv::OpGroupNonUniformBallotFindMSB)) {
      AddByComponent(in_.From(3));
    } else if (IsBetween(op, spv::OpSDotKHR, spv::OpSUDotKHR)) {
      AddByComponent(in_.From(2, 2).first(2));
    } else if (IsBetween(op, spv::OpSDotAccSatKHR, spv::OpSUDotAccSatKHR) ||
               op == spv::OpCooperativeMatrixMulAddKHR || op == spv::OpCooperativeMatrixMulAddNV) {
      AddByComponent(in_.From(2, 3).first(3));
    } else if (IsBetween(op, spv::OpConvertFToU, spv::OpFwidthCoarse)) {
      AddByComponent(in_.From(2));
    } else {
      return false;
    }
    return true;
  }

  bool AddGlsl() {
    switch (GlslInstructionOf(module_, in_)) {
      case GLSLstd450Bad:
        return false;
      case GLSLstd450Fma:
        AddProductByComponent(in_[4], in_[5], Exception::kIfFloatIs);
        AddByComponent(in_.From(6));
        break;
      case GLSLstd450FMix:
        for (uint32_t i = 0; i < count_; ++i) {
          Add(i, {{in_[4], i}, false, Exception{Exception::kIfFloatIs, Beside(in_[6], i), 1}});
          Add(i, {{in_[5], i}, false, Exception{Exception::kIfFloatIs, Beside(in_[6], i), 0}});
        }
        AddByComponent(in_.From(6));
        break;
      case GLSLstd450Cross:
        for (uint32_t i = 0; i < count_; ++i) {
          for (const uint32_t turn : {1, 2})
            AddProduct(i, {in_[4], (i + turn) % 3}, {in_[5], (i + 3 - turn) % 3}, Exception::kIfFloatIs);
        }
        break;
      case GLSLstd450MatrixInverse:
      case GLSLstd450Normalize:
      case GLSLstd450FaceForward:
      case GLSLstd450Reflect:
      case GLSLstd450Refract:
        for (const Id operand : in_.From(4)) {
          for (uint32_t i = 0; i < CountOf(operand); ++i) AddToAll({operand, i});
        }
        break;
      default:
        AddByComponent(in_.From(4));
    }
    return true;
  }

  const Module& module_;
  const Components& components_;
  Instruction in_;
  uint32_t count_;
  Dependence terms_;
};

uint32_t CoordinatesOf(const Module& module, Id image, bool is_sampled) {
  Instruction type = module.TypeOf(image);
  if (type.op() == spv::OpTypeSampledImage) type = module.Definition(type[1]);
  const uint32_t layers = type[4] != 0 ? 1 : 0;
  switch (type[2]) {
    case spv::Dim1D:
    case spv::DimBuffer:
      return 1 + layers;
    case spv::Dim3D:
      return 3;
    case spv::DimCube:
      return is_sampled ? 3 + layers : 3;
    default:
      return 2 + layers;
  }
}

}  // namespace

std::optional<Dependence> DependenceOf(const Module& module, const Components& components,
                                       Instruction instruction) {
  if (!ValueOf(module, instruction)) return std::nullopt;
  return TermCollector(module, components, instruction).Collect();
}

std::vector<Component> TexelAddressOf(const Module& module, const Components& components,
                                      Instruction instruction) {
  const spv::Op op = instruction.op();
  const bool is_write = op == spv::OpImageWrite;
  const bool is_projective =
      IsBetween(op, spv::OpImageSampleProjImplicitLod, spv::OpImageSampleProjDrefExplicitLod);
  // A depth to compare with, or a component to gather.
  const bool has_extra =
      IsBetween(op, spv::OpImageSampleDrefImplicitLod, spv::OpImageSampleDrefExplicitLod) ||
      IsBetween(op, spv::OpImageSampleProjDrefImplicitLod, spv::OpImageSampleProjDrefExplicitLod) ||
      IsBetween(op, spv::OpImageGather, spv::OpImageDrefGather);
  const std::span operands = instruction.From(is_write ? 0 : 2, has_extra ? 3 : 2);
  std::vector<Component> address;
  const auto add = [&](Id value, uint32_t at_most = Components::kMax) {
    for (uint32_t i = 0; i < std::min(components.InValue(value), at_most); ++i) address.push_back({value, i});
  };
  add(operands[1],
      CoordinatesOf(module, operands[0], !is_write && op != spv::OpImageRead) + (is_projective ? 1 : 0));
  if (has_extra) add(operands[2]);
  const size_t mask = has_extra || is_write ? 3 : 2;
  for (size_t at = mask + 1; at < operands.size(); ++at) add(operands[at]);
  return address;
}

}  // namespace shaderlog::spirv::uninit
