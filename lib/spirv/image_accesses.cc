#include "lib/spirv/image_accesses.h"

#include <algorithm>
#include <unordered_map>

#include "lib/packet/touch_table.h"
#include "lib/spirv/debug/debug_info.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

// What one instruction does to an image.
struct ImageUse {
  Id image = 0;  // A value or a pointer.
  Resource resource = Resource::kSampledImage;
  BufferUse use = BufferUse::kRead;
  Id coordinate = 0;
};

bool IsSampling(spv::Op op) {
  return (op >= spv::OpImageSampleImplicitLod && op <= spv::OpImageDrefGather) ||
         (op >= spv::OpImageSparseSampleImplicitLod && op <= spv::OpImageSparseDrefGather);
}

std::optional<ImageUse> ImageUseOf(const Module& module, Instruction instruction) {
  const spv::Op op = instruction.op();
  if (IsSampling(op)) return ImageUse{instruction[2]};
  if (op == spv::OpImageRead || op == spv::OpImageSparseRead)
    return ImageUse{instruction[2], Resource::kStorageImage, BufferUse::kRead, instruction[3]};
  if (op == spv::OpImageWrite)
    return ImageUse{instruction[0], Resource::kStorageImage, BufferUse::kWrite, instruction[1]};
  for (const Access& access : AccessesOf(module, instruction)) {
    if (access.kind != Access::kAtomicRead && access.kind != Access::kAtomicWrite) continue;
    Instruction texel = module.Definition(access.pointer);
    if (texel.op() == spv::OpCopyObject) texel = module.Definition(texel[2]);
    if (texel.op() != spv::OpImageTexelPointer) continue;
    return ImageUse{texel[2], Resource::kStorageImage,
                    access.IsRead() ? BufferUse::kAtomicRead : BufferUse::kAtomicWrite, texel[3]};
  }
  return std::nullopt;
}

Instruction ImageTypeOf(const Module& module, Id image) {
  const Instruction type = IsPointer(module, image) ? PointeeOf(module, image) : module.TypeOf(image);
  return type.op() == spv::OpTypeSampledImage ? module.Definition(type[1]) : type;
}

// Where an image comes from.
struct ImageSource {
  auto operator<=>(const ImageSource&) const = default;

  DescriptorNumber descriptor;
  uint32_t elements = 1;
  Id computed_element = 0;
};

// Follows images back to their descriptors.
class ImageTracer {
 public:
  ImageTracer(const Module& module, std::span<const std::span<const Instruction>> bodies,
              bool follows_indices)
      : module_(module), follows_indices_(follows_indices) {
    for (const std::span body : bodies) {
      for (const Instruction instruction : body) {
        if (instruction.op() == spv::OpFunctionCall) NoteArguments(instruction);
      }
    }
  }

  // Adds to `unchecked` why there may be others.
  std::set<ImageSource> SourcesOf(Id image, std::set<Unchecked>& unchecked) const {
    std::set<ImageSource> sources;
    std::set<Lead> seen;
    for (std::vector<Lead> leads{{image}}; !leads.empty();) {
      const Lead lead = leads.back();
      leads.pop_back();
      if (!seen.insert(lead).second) continue;
      const Instruction definition = module_.Definition(lead.value);
      if (definition.op() == spv::OpVariable && definition[2] == spv::StorageClassUniformConstant) {
        sources.insert(SourceAt(lead, unchecked));
      } else if (const std::optional<Unchecked> obstacle = StepBack(definition, lead, leads)) {
        unchecked.insert(*obstacle);
      }
    }
    return sources;
  }

 private:
  // A value that the image comes from. If that is an array, one of the next two says which element.
  struct Lead {
    auto operator<=>(const Lead&) const = default;

    Id value = 0;
    uint32_t element = 0;
    Id computed_element = 0;
    bool is_in_caller = false;  // The access can't see an index that is computed there.
  };

  ImageSource SourceAt(const Lead& variable, std::set<Unchecked>& unchecked) const {
    const DescriptorNumber descriptor{
        module_.Decoration(variable.value, spv::DecorationDescriptorSet).value_or(0),
        module_.Decoration(variable.value, spv::DecorationBinding).value_or(0), variable.element};
    if (variable.computed_element == 0) return {descriptor};
    const Instruction array = PointeeOf(module_, variable.value);
    const uint32_t length = array.op() == spv::OpTypeArray ? module_.Constant(array[2]).value_or(~0U) : ~0U;
    if (length > kMaxMaskedElements) unchecked.insert(Unchecked::kDynamicIndex);
    return {descriptor, std::min(length, kMaxMaskedElements), variable.computed_element};
  }

  void NoteArguments(Instruction call) {
    std::span<const Id> arguments = call.From(3);
    for (const Instruction parameter : module_.Function(call[2])) {
      if (arguments.empty()) return;
      if (parameter.op() != spv::OpFunctionParameter) continue;
      arguments_[parameter[1]].push_back(arguments.front());
      arguments = arguments.subspan(1);
    }
  }

  std::optional<Unchecked> StepBack(Instruction definition, Lead lead, std::vector<Lead>& leads) const {
    const spv::Op op = definition.op();
    const auto go_to = [&](Id value) { leads.emplace_back(lead).value = value; };
    if (const std::optional<Chain> chain = ChainOf(definition)) {
      if (chain->base_type != 0) return Unchecked::kNoSet;  // It indexes a descriptor heap.
      for (const Id index : chain->indices) {
        const std::optional<uint32_t> constant = module_.Constant(index);
        if (!constant && (lead.is_in_caller || !follows_indices_)) return Unchecked::kDynamicIndex;
        lead.element = constant.value_or(0);
        lead.computed_element = constant ? 0 : index;
      }
      go_to(chain->base);
    } else if (op == spv::OpLoad || op == spv::OpSampledImage || op == spv::OpImage) {
      go_to(definition[2]);
    } else if (const auto given = arguments_.find(lead.value); given != arguments_.end()) {
      lead.is_in_caller = true;
      for (const Id argument : given->second) go_to(argument);
    } else {
      return Unchecked::kPointer;
    }
    return std::nullopt;
  }

  const Module& module_;
  const bool follows_indices_;
  std::unordered_map<Id, std::vector<Id>> arguments_;  // By parameter.
};

}  // namespace

void FindImageAccesses(const Module& module, std::span<const std::span<const Instruction>> bodies,
                       Stage stage, FoundAccesses& found) {
  const ImageTracer tracer(module, bodies, stage == Stage::kCompute);
  SourceLines lines(module);
  for (const std::span body : bodies) {
    for (const Instruction instruction : body) {
      lines.Visit(instruction);
      const std::optional<ImageUse> use = ImageUseOf(module, instruction);
      if (!use) continue;
      const Instruction type = ImageTypeOf(module, use->image);
      if (type.op() != spv::OpTypeImage || type[2] == spv::DimBuffer || type[2] == spv::DimSubpassData)
        continue;
      for (const auto& [descriptor, elements, element] : tracer.SourcesOf(use->image, found.unchecked)) {
        found.accesses.push_back({
            .access = {descriptor, use->resource, use->use, 0, ResourceAccess::kNoEnd, lines.Current(),
                       elements},
            .instruction = instruction,
            .is_computed = use->coordinate != 0 || elements > 1,
            .coordinate = use->coordinate,
            .image_type = type[0],
            .element = element,
        });
      }
    }
  }
}

}  // namespace shaderlog::spirv
