#include "agent/layer/hazards/checked_submit.h"

#include <algorithm>

#include "agent/layer/dispatch/chain.h"

namespace shaderlog::agent {
namespace {

StageMask PipelineStageOf(Stage stage) {
  constexpr std::array kUpToCompute{VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT,
                                    VK_PIPELINE_STAGE_2_TESSELLATION_CONTROL_SHADER_BIT,
                                    VK_PIPELINE_STAGE_2_TESSELLATION_EVALUATION_SHADER_BIT,
                                    VK_PIPELINE_STAGE_2_GEOMETRY_SHADER_BIT,
                                    VK_PIPELINE_STAGE_2_TASK_SHADER_BIT_EXT,
                                    VK_PIPELINE_STAGE_2_MESH_SHADER_BIT_EXT,
                                    VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT,
                                    VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT};
  return IsRayTracing(stage) ? VK_PIPELINE_STAGE_2_RAY_TRACING_SHADER_BIT_KHR
                             : kUpToCompute.at(static_cast<size_t>(stage));
}

VkAccessFlags2 AccessBitsOf(const spirv::ResourceAccess& code) {
  if (code.resource == spirv::Resource::kUniformBuffer) return VK_ACCESS_2_UNIFORM_READ_BIT;
  if (code.resource == spirv::Resource::kSampledImage) return VK_ACCESS_2_SHADER_SAMPLED_READ_BIT;
  if (code.use == BufferUse::kAtomicWrite)
    return VK_ACCESS_2_SHADER_STORAGE_READ_BIT | VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT;
  return IsWrite(code.use) ? VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT : VK_ACCESS_2_SHADER_STORAGE_READ_BIT;
}

// Returns all that an access may touch of what is bound.
std::optional<MemoryRange> ReachOf(const spirv::ResourceAccess& code, const PlacedPart& bound) {
  MemoryRange range = bound.range;
  if (code.resource == spirv::Resource::kStorageImage)
    range.end = range.begin + 1;  // The view's first level.
  if (IsImage(code.resource)) return range;
  if (code.begin >= bound.part.size) return std::nullopt;
  range.end = range.begin + std::min(code.end, bound.part.size);
  range.begin += code.begin;
  return range;
}

bool RunsNothing(const Work& work) {
  const size_t axes = work.type == CommandType::kDraw || work.type == CommandType::kDrawIndexed ? 2 : 3;
  return !work.indirect && std::ranges::count(std::span(work.size).first(axes), 0) != 0;
}

std::vector<QueuedBatch::SemaphoreUse> UsesOf(std::span<const VkSemaphore> semaphores, const uint64_t* values,
                                              uint32_t value_count, const VkPipelineStageFlags* stages) {
  std::vector<QueuedBatch::SemaphoreUse> uses;
  for (size_t i = 0; i < semaphores.size(); ++i) {
    uses.push_back({IdOf<SemaphoreId>(semaphores[i]), values != nullptr && i < value_count ? values[i] : 0});
    if (stages != nullptr) uses.back().stages = stages[i];
  }
  return uses;
}

std::vector<QueuedBatch::SemaphoreUse> UsesOf(std::span<const VkSemaphoreSubmitInfo> infos) {
  std::vector<QueuedBatch::SemaphoreUse> uses;
  for (const VkSemaphoreSubmitInfo& info : infos)
    uses.push_back({IdOf<SemaphoreId>(info.semaphore), info.value, info.stageMask});
  return uses;
}

// For the infos whose timeline values are in their chain.
template <typename Info>
QueuedBatch SemaphoresOf(const Info& info, const VkPipelineStageFlags* wait_stages) {
  const auto* found = FindInChain<VkTimelineSemaphoreSubmitInfo>(
      info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
  const auto timeline = found != nullptr ? *found : VkTimelineSemaphoreSubmitInfo();
  return {.waits = UsesOf({info.pWaitSemaphores, info.waitSemaphoreCount}, timeline.pWaitSemaphoreValues,
                          timeline.waitSemaphoreValueCount, wait_stages),
          .signals = UsesOf({info.pSignalSemaphores, info.signalSemaphoreCount},
                            timeline.pSignalSemaphoreValues, timeline.signalSemaphoreValueCount, nullptr)};
}

QueuedBatch SemaphoresOf(const VkSubmitInfo& info) { return SemaphoresOf(info, info.pWaitDstStageMask); }

QueuedBatch SemaphoresOf(const VkSubmitInfo2& info) {
  return {.waits = UsesOf({info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount}),
          .signals = UsesOf({info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount})};
}

}  // namespace

QueuedBatch SparseBatchOf(const VkBindSparseInfo& info) { return SemaphoresOf(info, nullptr); }

CheckedSubmit::CheckedSubmit(HazardChecker& checker, const SubmitCall& call)
    : checker_(checker), queue_(call.queue), fence_(call.fence), next_(checker.TakeBarriers(call.queue)) {
  std::visit(
      [&](auto batches) {
        for (size_t i = 0; i < batches.size(); ++i) Add(SemaphoresOf(batches[i]), call.recordings[i]);
      },
      call.batches);
}

void CheckedSubmit::Add(QueuedBatch batch, const Recordings& recordings) {
  for (const QueuedBatch::SemaphoreUse& wait : batch.waits)
    next_.Add(ListedBarrier{.kind = BarrierKind::kSemaphore, .target = {wait.stages}});
  batches_.push_back(std::move(batch));
  for (const auto& recording : recordings) Follow(*recording);
}

void CheckedSubmit::OnCommandsListed(std::span<Command> commands) {
  SHADERLOG_ASSERT(commands.size() == footprints_.size());
  for (size_t i = 0; i < commands.size(); ++i) commands[i].footprint = footprints_[i];
}

void CheckedSubmit::OnTracked(const TrackedSubmit& tracked) {
  for (const std::shared_ptr<CommandInfo>& command : commands_) {
    command->origin = command->is_transfer ? Origin{std::nullopt, tracked.submit, tracked.frame, Now()}
                                           : (*tracked.commands)[command->place].origin;
    command->place += tracked.first_dispatch;
    command->filter = tracked.filter;
  }
  for (const std::string_view commands : unchecked_) checker_.NoteUnchecked(commands);
  if (fence_ != VK_NULL_HANDLE) batches_.push_back({.fence = IdOf<FenceId>(fence_)});
  if (tracked.awaits_launch && !measured_.empty()) {
    for (const MeasuredShader& shader : measured_)
      shader.slot->touched_address = shader.table->directory_address;
    const auto narrow = [measured = std::move(measured_)](std::span<QueuedBatch> batches) {
      for (const auto& [batch, step, slot, code, table, is_known_rewritten] : measured)
        NarrowToTouched(std::get<QueuedBatch::Command>(batches[batch].steps[step]), code, *table,
                        is_known_rewritten);
    };
    evidence_ = std::make_shared<TouchEvidence>(TouchEvidence{tracked.submit, narrow});
  }
  checker_.Submit(queue_, std::move(batches_), std::move(next_), evidence_);
}

void CheckedSubmit::OnSubmitted(VkResult /*result*/, const TrackedSubmit& /*tracked*/,
                                const std::shared_ptr<const Fence>& fence) {
  if (evidence_) checker_.OnLaunched(*std::exchange(evidence_, nullptr), fence);
}

void CheckedSubmit::Follow(const Recording& recording) {
  const ResourceUsageLog& usage = ResourceUsageLog::Of(recording);
  Bindings bindings;
  auto event = usage.events.begin();
  for (size_t index = 0;; ++index) {
    for (; event != usage.events.end() && event->step <= index; ++event) Apply(*event, usage, bindings);
    if (index == recording.steps.size()) return;
    const Recording::Step& step = recording.steps[index];
    if (const auto* execute = std::get_if<Recording::Execute>(&step)) Follow(*execute->secondary);
    if (const auto* action = std::get_if<Recording::Action>(&step)) AddAction(*action, bindings, recording);
  }
}

void CheckedSubmit::Apply(const ResourceUsageLog::Event& event, const ResourceUsageLog& usage,
                          Bindings& bindings) {
  bindings.Apply(event, usage, checker_.resources().descriptors());
  if (const auto* arguments = std::get_if<ResourceUsageLog::Arguments>(&event.what)) {
    arguments_.push_back(arguments->region);
  } else if (const auto* untracked = std::get_if<ResourceUsageLog::Untracked>(&event.what)) {
    unchecked_.insert(untracked->command);
  } else if (const auto* noted = std::get_if<ResourceUsageLog::Operation>(&event.what)) {
    const auto& operation = usage.operations[noted->index];
    if (const auto* transfer = std::get_if<ResourceUsageLog::Transfer>(&operation))
      return AddTransfer(*transfer);
    AddSynchronization(std::get<ResourceUsageLog::Synchronization>(operation));
  }
}

void CheckedSubmit::AddSynchronization(const ResourceUsageLog::Synchronization& command) {
  std::vector<Dependency> dependencies;
  StageMask source_stages = 0;
  for (const ResourceUsageLog::Barrier& barrier : command.barriers) {
    // One whose buffer is unknown counts for all memory.
    const std::optional<PlacedPart> buffer = barrier.region ? Place(*barrier.region) : std::nullopt;
    const bool is_plain_image = barrier.is_for_image && command.kind == BarrierKind::kPipeline;
    next_.Add(ListedBarrier{is_plain_image ? BarrierKind::kImage : command.kind, barrier.source,
                            barrier.target, buffer ? std::optional(buffer->part) : std::nullopt});
    source_stages |= barrier.source.stages;
    dependencies.push_back(DependencyOf(barrier, buffer));
  }
  std::vector<QueuedBatch::Step>& steps = batches_.back().steps;
  if (command.kind == BarrierKind::kSetEvent) {
    steps.emplace_back(QueuedBatch::SetEvent{IdOf<EventId>(command.event), source_stages});
  } else if (command.kind == BarrierKind::kWaitEvent) {
    steps.emplace_back(QueuedBatch::WaitForEvent{IdOf<EventId>(command.event), std::move(dependencies)});
  } else {
    steps.emplace_back(QueuedBatch::Barrier{std::move(dependencies)});
  }
}

Dependency CheckedSubmit::DependencyOf(const ResourceUsageLog::Barrier& barrier,
                                       const std::optional<PlacedPart>& buffer) {
  if (buffer) return {barrier.source, barrier.target, buffer->range};
  if (!barrier.is_for_image) return {barrier.source, barrier.target};
  const std::optional<PlacedPart> image = checker_.images().Find(barrier.image);
  if (!image) return {{barrier.source.stages}, {barrier.target.stages}};
  Dependency dependency{barrier.source, barrier.target, image->range};
  if (barrier.changes_layout) {
    commands_.push_back(
        std::make_shared<CommandInfo>(CommandInfo{"layout transition", true, footprints_.size()}));
    dependency.transition = std::make_shared<AccessInfo>(AccessInfo{commands_.back(), *image});
  }
  return dependency;
}

void CheckedSubmit::AddTransfer(const ResourceUsageLog::Transfer& transfer) {
  BeginCommand(transfer.kind, true);
  const auto add = [&](const std::optional<PlacedPart>& placed, BufferUse use) {
    const VkAccessFlags2 bit = IsWrite(use) ? VK_ACCESS_2_TRANSFER_WRITE_BIT : VK_ACCESS_2_TRANSFER_READ_BIT;
    if (placed) AddAccess({placed->range, {transfer.stages, bit}, use}, {.bound = *placed});
  };
  for (const auto& region : transfer.reads) add(Place(region), BufferUse::kRead);
  for (const auto& region : transfer.image_reads) add(checker_.images().Find(region), BufferUse::kRead);
  for (const auto& region : transfer.writes) add(Place(region), BufferUse::kWrite);
  for (const auto& region : transfer.image_writes) add(checker_.images().Find(region), BufferUse::kWrite);
}

void CheckedSubmit::AddAction(const Recording::Action& action, const Bindings& bindings,
                              const Recording& recording) {
  const VkPipelineBindPoint point = BindPointOf(action.work.type);
  const bool is_draw = point == VK_PIPELINE_BIND_POINT_GRAPHICS;
  BeginCommand(is_draw ? "draw" : kCommandTypeNames[action.work.type], false);
  for (const BufferRegion& region : std::exchange(arguments_, {})) {
    const std::optional<PlacedPart> placed = Place(region);
    if (!placed) continue;
    constexpr Scope kScope{VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT, VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT};
    ListUse(placed->part, std::nullopt, BufferUse::kRead);
    AddAccess({placed->range, kScope, BufferUse::kRead, is_draw}, {.bound = *placed});
  }
  if (action.shaders == nullptr || action.shaders->needs().shaders.empty()) {
    NoteUnchecked(nullptr, Unchecked::kUnknownCode);
  } else if (!RunsNothing(action.work)) {
    for (const StageShader& shader : action.shaders->needs().shaders)
      AddShader(AccessesOf(shader.id), point, bindings);
    Measure(action, recording);
  }
  footprints_.push_back(std::make_shared<Footprint>(std::exchange(next_, {})));
}

// Shaders find their table by their stage, so each stage must have only one.
void CheckedSubmit::Measure(const Recording::Action& action, const Recording& recording) {
  const ShaderSetNeeds& needs = action.shaders->needs();
  const auto* tables = recording.attachments.Find<std::shared_ptr<TouchTables>>();
  if (action.slot == nullptr || tables == nullptr || needs.may_grow ||
      !needs.probes.checks.Has(Check::kHazards))
    return;
  // The set's probes are those of any of its shaders.
  const bool is_known_rewritten = needs.logs && needs.shaders.size() == 1;
  for (const StageShader& shader : needs.shaders) {
    const std::shared_ptr<const spirv::ResourceAccesses>& code = AccessesOf(shader.id).accesses;
    if (code->measures.empty() || std::ranges::count(needs.shaders, shader.stage, &StageShader::stage) != 1)
      continue;
    measured_.push_back({batches_.size() - 1, batches_.back().steps.size() - 1, action.slot, code,
                         (*tables)->Open(*action.slot, shader.stage, code->measures.size()),
                         is_known_rewritten});
  }
}

const ShaderAccesses& CheckedSubmit::AccessesOf(ShaderId shader) {
  ShaderAccesses& known = shaders_[shader];
  if (!known.accesses) known = checker_.AccessesOf(shader);
  return known;
}

void CheckedSubmit::AddShader(const ShaderAccesses& shader, VkPipelineBindPoint point,
                              const Bindings& bindings) {
  for (const Unchecked what : shader.accesses->unchecked) NoteUnchecked(&shader, what);
  for (const spirv::ResourceAccess& code : shader.accesses->accesses) {
    DescriptorNumber descriptor = code.descriptor;
    for (uint32_t i = 0; i < code.elements; ++i, ++descriptor.element)
      AddCode(shader, code, descriptor, point, bindings);
  }
}

void CheckedSubmit::AddCode(const ShaderAccesses& shader, const spirv::ResourceAccess& code,
                            DescriptorNumber descriptor, VkPipelineBindPoint point,
                            const Bindings& bindings) {
  const std::optional<PlacedPart> bound = Bound(shader, code.resource, descriptor, point, bindings);
  const std::optional<MemoryRange> range = bound ? ReachOf(code, *bound) : std::nullopt;
  if (!bound || !range) return;
  if (!IsImage(code.resource)) ListUse(bound->part, descriptor, code.use);
  const Scope scope{PipelineStageOf(shader.stage), AccessBitsOf(code)};
  AddAccess(
      {*range, scope, code.use, point == VK_PIPELINE_BIND_POINT_GRAPHICS},
      {.bound = *bound, .shader = shader.shader, .code = {shader.accesses, &code}, .descriptor = descriptor});
}

std::optional<PlacedPart> CheckedSubmit::Bound(const ShaderAccesses& shader, spirv::Resource resource,
                                               DescriptorNumber descriptor, VkPipelineBindPoint point,
                                               const Bindings& bindings) {
  const auto [set, binding, element] = descriptor;
  if (IsImage(resource)) {
    if (const auto view = bindings.Image(point, set, {binding, element}))
      return checker_.images().Find(*view);
  } else if (const auto info = bindings.Element(point, set, {binding, element})) {
    return checker_.buffers().Find(*info);
  }
  NoteUnchecked(&shader, Unchecked::kNoSet);
  return std::nullopt;
}

std::optional<PlacedPart> CheckedSubmit::Place(const BufferRegion& region) {
  if (const auto part = checker_.resources().addresses().Resolve(region))
    return checker_.buffers().Find(*part);
  if (std::get<VkDeviceAddressRangeKHR>(region).size != 0)
    unchecked_.insert("commands whose addresses lie in no known buffer");
  return std::nullopt;
}

void CheckedSubmit::NoteUnchecked(const ShaderAccesses* shader, Unchecked what) {
  checker_.NoteUnchecked(shader, what);
  if (std::ranges::count(next_.unchecked, what) == 0) next_.unchecked.push_back(what);
}

void CheckedSubmit::ListUse(const BufferPart& part, std::optional<DescriptorNumber> descriptor,
                            BufferUse use) {
  const auto listed = std::ranges::find_if(next_.buffers, [&](const UsedBuffer& buffer) {
    return buffer.descriptor == descriptor && buffer.part == part;
  });
  if (listed == next_.buffers.end()) return next_.Add(UsedBuffer{part, descriptor, {use}});
  if (std::ranges::count(listed->uses, use) == 0) listed->uses.push_back(use);
}

void CheckedSubmit::BeginCommand(std::string_view kind, bool is_transfer) {
  commands_.push_back(std::make_shared<CommandInfo>(CommandInfo{kind, is_transfer, footprints_.size()}));
  batches_.back().steps.emplace_back(QueuedBatch::Command());
}

void CheckedSubmit::AddAccess(Access access, AccessInfo info) {
  info.command = commands_.back();
  access.info = std::make_shared<AccessInfo>(std::move(info));
  std::get<QueuedBatch::Command>(batches_.back().steps.back()).push_back(std::move(access));
}

}  // namespace shaderlog::agent
