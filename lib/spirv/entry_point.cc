#include "lib/spirv/entry_point.h"

#include <algorithm>
#include <unordered_set>

namespace shaderlog::spirv {
namespace {

std::optional<Stage> StageOf(spv::ExecutionModel model) {
  switch (model) {
    case spv::ExecutionModelVertex:
      return Stage::kVertex;
    case spv::ExecutionModelTessellationControl:
      return Stage::kTessControl;
    case spv::ExecutionModelTessellationEvaluation:
      return Stage::kTessEval;
    case spv::ExecutionModelGeometry:
      return Stage::kGeometry;
    case spv::ExecutionModelFragment:
      return Stage::kFragment;
    case spv::ExecutionModelGLCompute:
      return Stage::kCompute;
    case spv::ExecutionModelTaskEXT:
    case spv::ExecutionModelTaskNV:
      return Stage::kTask;
    case spv::ExecutionModelMeshEXT:
    case spv::ExecutionModelMeshNV:
      return Stage::kMesh;
    case spv::ExecutionModelRayGenerationKHR:
      return Stage::kRayGen;
    case spv::ExecutionModelIntersectionKHR:
      return Stage::kIntersection;
    case spv::ExecutionModelAnyHitKHR:
      return Stage::kAnyHit;
    case spv::ExecutionModelClosestHitKHR:
      return Stage::kClosestHit;
    case spv::ExecutionModelMissKHR:
      return Stage::kMiss;
    case spv::ExecutionModelCallableKHR:
      return Stage::kCallable;
    default:
      return std::nullopt;
  }
}

}  // namespace

Stage EntryPoint::stage() const {
  const std::optional<Stage> stage = StageOf(model());
  if (!stage)
    Fail("entry point '{}' has execution model {}, which isn't a Vulkan stage", name(), declaration_[0]);
  return *stage;
}

std::vector<EntryPoint> EntryPoints(const Module& module) {
  std::vector<EntryPoint> entries;
  for (const Instruction instruction : module.part(Part::kEntryPoints)) {
    if (instruction.op() == spv::OpEntryPoint) entries.emplace_back(instruction);
  }
  return entries;
}

EntryPoint FindEntryPoint(const Module& module, std::optional<std::string_view> name,
                          std::optional<Stage> stage) {
  std::vector<std::string_view> names;
  for (const EntryPoint entry : EntryPoints(module)) {
    if ((!name || entry.name() == name) && (!stage || StageOf(entry.model()) == stage)) return entry;
    names.push_back(entry.name());
  }
  if (names.empty()) Fail("the module has no entry point");
  Fail("the module has no {}entry point{}; it has: {}", stage ? fmt::format("{} ", kStageNames[*stage]) : "",
       name ? fmt::format(" '{}'", *name) : "", Join(names, ", "));
}

std::vector<Id> CallbacksOf(const Module& module, Instruction instruction) {
  std::vector<Id> callbacks;
  if (!instruction.is_from_extension()) return callbacks;
  for (const uint32_t operand : instruction.From(0)) {
    const std::optional<Instruction> definition = module.FindDefinition(operand);
    if (!definition || definition->op() != spv::OpFunction) continue;
    if (std::ranges::count(EntryPoints(module), operand, &EntryPoint::function) == 0)
      callbacks.push_back(operand);
  }
  return callbacks;
}

std::vector<std::span<const Instruction>> ReachableFunctions(const Module& module, EntryPoint entry) {
  std::vector bodies{module.Function(entry.function())};
  std::unordered_set seen{entry.function()};
  const auto reach = [&](Id function) {
    if (seen.insert(function).second) bodies.push_back(module.Function(function));
  };
  size_t visited = 0;
  while (visited < bodies.size()) {
    const std::span body = bodies[visited];
    ++visited;
    for (const Instruction instruction : body) {
      if (instruction.op() == spv::OpFunctionCall) reach(instruction[2]);
      for (const Id callback : CallbacksOf(module, instruction)) reach(callback);
    }
  }
  std::ranges::sort(bodies, {}, [](std::span<const Instruction> body) { return body.data(); });
  return bodies;
}

}  // namespace shaderlog::spirv
