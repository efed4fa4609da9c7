#include "lib/spirv/image_accesses.h"

#include <algorithm>
#include <unordered_map>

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

// Follows images back to their descriptors.
class ImageTracer {
 public:
  ImageTracer(const Module& module, std::span<const std::span<const Instruction>> bodies) : module_(module) {
    for (const std::span body : bodies) {
      for (const Instruction instruction : body) {
        if (instruction.op() == spv::OpFunctionCall) NoteArguments(instruction);
      }
    }
  }

  // Adds to `unchecked` why there may be others.
  std::set<DescriptorNumber> DescriptorsOf(Id image, std::set<Unchecked>& unchecked) const {
    std::set<DescriptorNumber> descriptors;
    std::set<Lead> seen;
    for (std::vector<Lead> leads{{image, 0}}; !leads.empty();) {
      const Lead lead = leads.back();
      leads.pop_back();
      if (!seen.insert(lead).second) continue;
      const Instruction definition = module_.Definition(lead.first);
      if (definition.op() == spv::OpVariable && definition[2] == spv::StorageClassUniformConstant) {
        descriptors.insert({module_.Decoration(lead.first, spv::DecorationDescriptorSet).value_or(0),
                            module_.Decoration(lead.first, spv::DecorationBinding).value_or(0), lead.second});
      } else if (const std::optional<Unchecked> obstacle = StepBack(definition, lead.second, leads)) {
        unchecked.insert(*obstacle);
      }
    }
    return descriptors;
  }

 private:
  using Lead = std::pair<Id, uint32_t>;  // A value, and which of its elements if it is an array.

  void NoteArguments(Instruction call) {
    std::span<const Id> arguments = call.From(3);
    for (const Instruction parameter : module_.Function(call[2])) {
      if (arguments.empty()) return;
      if (parameter.op() != spv::OpFunctionParameter) continue;
      arguments_[parameter[1]].push_back(arguments.front());
      arguments = arguments.subspan(1);
    }
  }

  std::optional<Unchecked> StepBack(Instruction definition, uint32_t element,
                                    std::vector<Lead>& leads) const {
    const spv::Op op = definition.op();
    if (const std::optional<Chain> chain = ChainOf(definition)) {
      if (chain->base_type != 0) return Unchecked::kNoSet;  // It indexes a descriptor heap.
      const std::optional<uint32_t> index =
          chain->indices.empty() ? std::optional(element) : module_.Constant(chain->indices.front());
      if (!index) return Unchecked::kDynamicIndex;
      leads.emplace_back(chain->base, *index);
    } else if (op == spv::OpLoad || op == spv::OpSampledImage || op == spv::OpImage) {
      leads.emplace_back(definition[2], element);
    } else if (const auto given = arguments_.find(definition[1]); given != arguments_.end()) {
      for (const Id argument : given->second) leads.emplace_back(argument, element);
    } else {
      return Unchecked::kPointer;
    }
    return std::nullopt;
  }

  const Module& module_;
  std::unordered_map<Id, std::vector<Id>> arguments_;  // By parameter.
};

}  // namespace

void FindImageAccesses(const Module& module, std::span<const std::span<const Instruction>> bodies,
                       FoundAccesses& found) {
  const ImageTracer tracer(module, bodies);
  SourceLines lines(module);
  for (const std::span body : bodies) {
    for (const Instruction instruction : body) {
      lines.Visit(instruction);
      const std::optional<ImageUse> use = ImageUseOf(module, instruction);
      if (!use) continue;
      const Instruction type = ImageTypeOf(module, use->image);
      if (type.op() != spv::OpTypeImage || type[2] == spv::DimBuffer || type[2] == spv::DimSubpassData)
        continue;
      for (const DescriptorNumber& descriptor : tracer.DescriptorsOf(use->image, found.unchecked)) {
        found.accesses.push_back({
            .access = {descriptor, use->resource, use->use, 0, ResourceAccess::kNoEnd, lines.Current()},
            .instruction = instruction,
            .is_computed = use->coordinate != 0,
            .coordinate = use->coordinate,
            .image_type = type[0],
        });
      }
    }
  }
}

}  // namespace shaderlog::spirv
