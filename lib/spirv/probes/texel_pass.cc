// The bounds check for the integer coordinates of images and texel buffers. It compares them with the size
// that the image reports, and leaves the access as it is.
#include <algorithm>
#include <bit>
#include <map>

#include "lib/spirv/probes/findings.h"
#include "lib/spirv/probes/non_uniform.h"
#include "lib/spirv/probes/passes.h"
#include "lib/spirv/types.h"
#include "lib/spirv/value_words.h"

namespace shaderlog::spirv {
namespace {

// The operands of an instruction that names one texel. Those that it lacks are 0.
struct TexelAccess {
  std::string_view verb;
  Id image = 0;  // For an atomic, a pointer to it.
  Id coordinates = 0;
  Id offset = 0;
  Id level = 0;
  Id sample = 0;
};

// Reads the optional operands, whose mask is at `mask_at`.
TexelAccess WithImageOperands(TexelAccess access, Instruction instruction, size_t mask_at) {
  if (instruction.operand_count() <= mask_at) return access;
  const uint32_t mask = instruction[mask_at];
  const auto operand = [&](uint32_t bit) -> Id {
    return (mask & bit) == 0 ? 0 : instruction[mask_at + 1 + std::popcount(mask & (bit - 1))];
  };
  access.level = operand(spv::ImageOperandsLodMask);
  access.offset = std::max(operand(spv::ImageOperandsConstOffsetMask), operand(spv::ImageOperandsOffsetMask));
  access.sample = operand(spv::ImageOperandsSampleMask);
  return access;
}

std::optional<TexelAccess> TexelAccessOf(Instruction instruction) {
  switch (instruction.op()) {
    case spv::OpImageRead:
    case spv::OpImageSparseRead:
    case spv::OpImageFetch:
    case spv::OpImageSparseFetch:
      return WithImageOperands({"read", instruction[2], instruction[3]}, instruction, 4);
    case spv::OpImageWrite:
      return WithImageOperands({"write", instruction[0], instruction[1]}, instruction, 3);
    case spv::OpImageTexelPointer:
      return TexelAccess{.verb = "atomic write",
                         .image = instruction[2],
                         .coordinates = instruction[3],
                         .sample = instruction[4]};
    case spv::OpUntypedImageTexelPointerEXT:
      Fail("an atomic on an image in a descriptor heap");
    default:
      return std::nullopt;
  }
}

// A view of an OpTypeImage.
struct ImageType {
  bool Is(spv::Dim dimensions) const { return type[2] == static_cast<uint32_t>(dimensions); }
  bool is_arrayed() const { return type[4] != 0; }
  bool is_multisampled() const { return type[5] != 0; }
  bool is_sampled() const { return type[6] == 1; }
  bool has_levels() const {
    return is_sampled() && !is_multisampled() && !Is(spv::DimBuffer) && !Is(spv::DimRect);
  }
  // Apart from layers. An attachment has none, since it is read at the fragment's own position.
  uint32_t axes() const {
    if (Is(spv::Dim1D) || Is(spv::DimBuffer)) return 1;
    return Is(spv::Dim3D) ? 3 : Is(spv::Dim2D) || Is(spv::DimCube) || Is(spv::DimRect) ? 2 : 0;
  }

  Instruction type;
};

// One number that must be below another. The ids are of 32-bit unsigned integers.
struct TexelLimit {
  std::string_view name;
  std::string_view size_name;
  Id value = 0;
  Id size = 0;
};

// Emits a side of a level from that of level 0, which it leaves as it is if there is no such level. A query
// would do, but lavapipe 22 answers it for the first lane's level.
Id EmitSideAt(Builder& code, Id side, const TexelLimit& level) {
  const Id halved = code.Uint(spv::OpShiftRightLogical, {side, level.value});
  const Id at_least_one = code.Uint(spv::OpSelect, {code.IsZero(halved), code.Constant(1), halved});
  return code.Uint(spv::OpSelect,
                   {code.Bool(spv::OpULessThan, {level.value, level.size}), at_least_one, side});
}

// Adds the check to one entry point.
class TexelPass {
 public:
  TexelPass(Editor& editor, Logger& logger)
      : editor_(editor), module_(editor.module()), logger_(logger), names_(module_), marks_(editor) {}

  void Run() {
    Walk(editor_, logger_, "bounds", [&](Instruction instruction, const SourceLines& lines) {
      if (const std::optional<TexelAccess> access = TexelAccessOf(instruction))
        TestTexel(instruction, *access, lines);
    });
    for (auto& [level, findings] : findings_) findings.LogAtExit();
  }

 private:
  void TestTexel(Instruction instruction, const TexelAccess& access, const SourceLines& lines) {
    const bool is_atomic = instruction.op() == spv::OpImageTexelPointer;
    const ImageType type{is_atomic ? PointeeOf(module_, access.image) : module_.TypeOf(access.image)};
    if (type.axes() == 0) return;
    if (access.level != 0 && !type.has_levels()) Fail("a level of a storage image");
    if (!logger_.target().non_uniform_sizes && MayBeNonUniform(access.image))
      Fail("this driver can't tell the size of a NonUniform image");
    editor_.RequireCapability(spv::CapabilityImageQuery);

    Builder code(editor_);
    Id image = access.image;
    if (is_atomic) {
      image = code.Value(spv::OpLoad, type.type[0], {access.image});
      if (IsNonUniform(access.image)) editor_.Decorate(image, spv::DecorationNonUniform);
    }
    const std::vector<TexelLimit> limits = EmitLimits(code, access, image, type);
    std::vector<Id> are_inside;
    Message message(code, names_);
    const std::string what = fmt::format("{} of {}", access.verb, NameOf(access.image));
    message.Text(fmt::format("out-of-bounds {}:", what));
    for (const TexelLimit& limit : limits) {
      are_inside.push_back(code.Bool(spv::OpULessThan, {limit.value, limit.size}));
      message.Text(fmt::format(" {}=", limit.name)).Word(limit.value, ScalarKind::kSigned);
    }
    for (const TexelLimit& limit : limits)
      message.Text(fmt::format(" {}=", limit.size_name)).Word(limit.size);

    Id is_allowed = code.All(are_inside);
    const Level level = LevelOf(instruction, type);
    if (level != Level::kInfo && logger_.target().robustness.null_descriptors) {
      const Id is_null = code.IsZero(limits.front().size);
      FindingsAt(Level::kInfo)
          .Note(code, is_null, instruction, lines.Current(),
                Message(code, names_).Text(what + ", whose descriptor is null:"));
      is_allowed = code.Any(std::array{is_allowed, is_null});
    }
    FindingsAt(level).Note(code, code.Not(is_allowed), instruction, lines.Current(), message);
    editor_.InsertBefore(instruction, code.Take());
  }

  Findings& FindingsAt(Level level) {
    return findings_.try_emplace(level, editor_, logger_, Check::kBounds, level).first->second;
  }

  Level LevelOf(Instruction instruction, ImageType type) const {
    const Robustness& robustness = logger_.target().robustness;
    if (type.Is(spv::DimBuffer))
      return (type.is_sampled() ? robustness.uniform_buffers : robustness.storage_buffers) ? Level::kInfo
                                                                                           : Level::kError;
    if (robustness.images) return Level::kInfo;
    return instruction.op() == spv::OpImageWrite ? Level::kWarn : Level::kError;  // Such a write is dropped.
  }

  std::vector<TexelLimit> EmitLimits(Builder& code, const TexelAccess& access, Id image,
                                     ImageType type) const {
    const uint32_t count = type.axes() + (type.is_arrayed() ? 1 : 0);
    const Id size_type = editor_.Vector(editor_.Uint(), count);
    const Id size = type.has_levels()
                        ? code.Value(spv::OpImageQuerySizeLod, size_type, {image, code.Constant(0)})
                        : code.Value(spv::OpImageQuerySize, size_type, {image});
    std::vector<Id> sizes = code.Components(size, editor_.Uint(), count);
    std::optional<TexelLimit> last;
    if (access.level != 0 && module_.Constant(access.level) != 0) {
      last = {"level", "levels", EmitIndex(code, access.level), code.Uint(spv::OpImageQueryLevels, {image})};
      for (Id& side : std::span(sizes).first(type.axes())) side = EmitSideAt(code, side, *last);
    }
    if (type.is_multisampled() && access.sample != 0)
      last = {"sample", "samples", EmitIndex(code, access.sample),
              code.Uint(spv::OpImageQuerySamples, {image})};

    const std::vector<Id> at = EmitCoordinates(code, access);
    const bool has_layers = type.is_arrayed() || type.Is(spv::DimCube);
    if (at.size() < type.axes() + (has_layers ? 1 : 0)) Fail("an image with too few coordinates");
    std::vector<TexelLimit> limits{{"x", "width"}, {"y", "height"}, {"z", "depth"}};
    limits.resize(type.axes());
    for (size_t i = 0; i < limits.size(); ++i) {
      limits[i].value = at[i];
      limits[i].size = sizes[i];
    }
    if (has_layers) {
      Id layers = type.is_arrayed() ? sizes.back() : code.Constant(1);
      if (type.Is(spv::DimCube)) layers = code.Uint(spv::OpIMul, {layers, code.Constant(6)});
      limits.push_back({"layer", "layers", at[type.axes()], layers});
    }
    if (last) limits.push_back(*last);
    return limits;
  }

  std::vector<Id> EmitCoordinates(Builder& code, const TexelAccess& access) const {
    const auto words_of = [&](Id vector) {
      const ArgumentType type = ArgumentTypeOf(module_, module_.TypeOf(vector));
      if (type.kind == ScalarKind::kOpaque || type.bits > 32) Fail("an image's coordinates of over 32 bits");
      return EmitWords(code, vector, module_.TypeOf(vector));
    };
    std::vector<Id> at = words_of(access.coordinates);
    if (access.offset == 0) return at;
    const std::vector<Id> offset = words_of(access.offset);
    for (size_t i = 0; i < std::min(at.size(), offset.size()); ++i)
      at[i] = code.Uint(spv::OpIAdd, {at[i], offset[i]});
    return at;
  }

  // Returns the pointer or the parameter that an image comes from.
  Id SourceOf(Id image) const {
    for (const spv::Op step :
         {spv::OpImage, spv::OpCopyObject, spv::OpSampledImage, spv::OpCopyObject, spv::OpLoad}) {
      if (module_.Definition(image).op() == step) image = module_.Definition(image)[2];
    }
    return image;
  }

  bool IsNonUniform(Id image) const {
    const Id source = SourceOf(image);
    if (!IsPointer(module_, source)) return module_.Decoration(image, spv::DecorationNonUniform).has_value();
    const PointerPath path(module_, source);
    return path.links.empty() ? path.is_non_uniform : marks_.Cover(source, path);
  }

  // The mark of a parameter may be in any caller.
  bool MayBeNonUniform(Id image) const {
    return IsNonUniform(image) || (module_.HasCapability(spv::CapabilityShaderNonUniform) &&
                                   module_.Definition(SourceOf(image)).op() == spv::OpFunctionParameter);
  }

  std::string NameOf(Id image) const {
    const Id source = SourceOf(image);
    if (!IsPointer(module_, source)) return names_.Of(source);
    const PointerPath path(module_, source);
    return names_.OfPath(path, path.links.size());
  }

  Editor& editor_;
  const Module& module_;
  Logger& logger_;
  Names names_;
  NonUniformMarks marks_;
  std::map<Level, Findings> findings_;
};

}  // namespace

void CheckTexels(Editor& editor, Logger& logger) { TexelPass(editor, logger).Run(); }

}  // namespace shaderlog::spirv
