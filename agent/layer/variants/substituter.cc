#include "agent/layer/variants/substituter.h"

#include <algorithm>
#include <unordered_map>

namespace shaderlog::agent {
namespace {

using Member = VariantCache::Member;

// A program that has recorded its shaders again this often, and has resubmitted nothing, is taken to record
// every frame. It is more than a swapchain has images.
constexpr uint32_t kManyRecordings = 16;
// A program that has had a new pipeline in this many frames in a row may keep none for long enough.
constexpr uint64_t kManyFramesWithNewPipelines = 3;

// What a recording binds for each recipe. It chooses once, since linked shaders must all be of one variant.
// The program resets a command buffer only when it isn't pending, so this keeps variants alive long enough.
struct Substitutions {
  struct Choice {
    std::shared_ptr<const ShaderSet> original;
    std::shared_ptr<const Variant> variant;                 // Null if it binds the original.
    std::vector<std::shared_ptr<const ShaderSet>> shaders;  // The variant's, as they are first bound.
  };

  explicit Substitutions(bool past_filter) : is_past_filter(past_filter) {}

  const bool is_past_filter;
  std::unordered_map<const VariantCache*, Choice> choices;
};

bool HasBoundOriginal(const Recording& recording, const VariantCache& cache) {
  return std::ranges::any_of(recording.shader_sets, [&](const auto& shaders) {
    const Member* member = Member::Of(*shaders);
    return member != nullptr && member->cache.get() == &cache;
  });
}

}  // namespace

// A bind waits for the compile only where probes would otherwise be missed for good: those of the launch, and
// those of a new pipeline that may be gone by the next frame, or is in a recording that may be the only one.
bool Substituter::MustWait(const Plan& plan, const VariantCache& cache, const Recording& recording) const {
  if (plan.number == 0) return true;
  if (plan.has_launch_probes && !cache.Previous()) return true;
  const bool records_every_frame = !has_resubmitted_ && fresh_recordings_ >= kManyRecordings;
  return cache.created() > plan.since && (frames_with_new_pipelines_ >= kManyFramesWithNewPipelines ||
                                          (!recording.is_one_time && !records_every_frame));
}

bool Substituter::IsPastFilter() const {
  if (awaits_change_) return false;
  const auto [mode, filter, probes] = device_.capture().capture_filter().Latest();
  if (mode == FilterChange::Mode::kOff) return false;  // It is armed for a later filter.
  return IsPast(*filter, device_.capture().submit_tracker().Next());
}

void Substituter::OnBinding(CommandBuffer& commands, Binding& binding) {
  Recording& recording = *commands.recording();
  auto* substitutions = recording.attachments.Find<Substitutions>();
  if (substitutions == nullptr && !plan_.has_probes()) return;
  const Member* member = binding.shaders ? Member::Of(*binding.shaders) : nullptr;
  if (member == nullptr) return;
  if (substitutions == nullptr) substitutions = &recording.attachments.Add<Substitutions>(IsPastFilter());
  if (substitutions->is_past_filter) return;

  auto found = substitutions->choices.find(member->cache.get());
  if (found == substitutions->choices.end()) {
    found = substitutions->choices
                .emplace(member->cache.get(),
                         Substitutions::Choice{binding.shaders, Choose(recording, binding.shaders)})
                .first;
  }
  auto& [original, variant, shaders] = found->second;
  if (!variant) return;
  shaders.resize(variant->handles.size());
  if (!shaders[member->index])
    shaders[member->index] = ShaderSet::InPlaceOf(binding.shaders, variant->needs[member->index]);
  binding = {variant->handles[member->index], shaders[member->index]};
}

std::shared_ptr<const Variant> Substituter::Choose(const Recording& recording,
                                                   const std::shared_ptr<const ShaderSet>& original) {
  VariantCache& cache = *Member::Of(*original)->cache;
  if (cache.recipe()->stages.size() > 1 && HasBoundOriginal(recording, cache)) return nullptr;
  const std::shared_ptr<const Plan> plan = plan_.Get();
  std::shared_ptr<const Build> build = cache.Find(*plan, *original);
  if (!build && MustWait(*plan, cache, recording)) build = cache.Prepare(*plan, *original);
  if (!build) {
    BuildLater(original, false);
    build = cache.Previous();
  }
  return build ? build->variant : nullptr;
}

void Substituter::BuildLater(const std::shared_ptr<const ShaderSet>& original, bool was_missed) {
  const std::shared_ptr<VariantCache>& cache = Member::Of(*original)->cache;
  const MutexLock lock(mutex_);
  const auto [entry, is_new] = queued_.try_emplace(cache);
  entry->second |= was_missed;
  if (!is_new) return;
  // A pipeline that the program has destroyed meanwhile isn't built.
  builder_.Post([this, cache, weak = std::weak_ptr(original)] {
    const std::shared_ptr<const ShaderSet> alive = weak.lock();
    const bool has_probes = !alive || cache->Prepare(*plan_.Get(), *alive)->variant;
    const MutexLock done(mutex_);
    if (queued_.extract(cache).mapped() && has_probes) ReportMiss();
  });
}

void Substituter::ReportMiss() {
  device_.capture().notices().Add(plan_.Get()->number == 0 ? "capture" : "scope",
                                  "some commands ran without the probes, since they were recorded before "
                                  "their shaders had been chosen and "
                                  "compiled");
}

void Substituter::NoteUse(const Recording& recording, Clock::time_point now) {
  bool has_run_before = false;
  for (const auto& shaders : recording.shader_sets) {
    const Member* member = Member::Of(shaders->original());
    if (member == nullptr) continue;
    if (member->cache->last_used() == member->cache->created()) NoteNewPipeline();
    has_run_before |= member->cache->NoteUse(now);
  }
  if (has_run_before && !has_resubmitted_) {
    if (recording.was_submitted) has_resubmitted_ = true;
    if (fresh_recordings_ < kManyRecordings) ++fresh_recordings_;
  }
  for (const Recording* secondary : recording.secondaries) NoteUse(*secondary, now);
}

void Substituter::NoteNewPipeline() {
  const uint64_t frame = *device_.capture().submit_tracker().Next().frame;
  const uint64_t before = frame_with_new_pipeline_.exchange(frame);
  if (frame != before) frames_with_new_pipelines_ = frame == before + 1 ? frames_with_new_pipelines_ + 1 : 1;
}

void Substituter::Measure(const Recording& recording, const Plan& plan, Coverage& coverage) {
  const auto* substitutions = recording.attachments.Find<Substitutions>();
  const bool is_resubmitted = recording.was_submitted;
  std::unordered_set<const VariantCache*> measured;
  for (const auto& shaders : recording.shader_sets) {
    const Member* member = Member::Of(shaders->original());
    if (member == nullptr || !measured.insert(member->cache.get()).second) continue;
    coverage.has_work = true;
    if (&shaders->original() == shaders.get()) {
      MeasureOne(shaders, nullptr, is_resubmitted, plan, coverage);
    } else {
      const Substitutions::Choice& choice = substitutions->choices.at(member->cache.get());
      MeasureOne(choice.original, choice.variant.get(), is_resubmitted, plan, coverage);
    }
    const ShaderSetNeeds& needs = shaders->needs();
    if (plan.probes.Includes(needs.probes)) continue;
    if (!member->cache->recipe()->obstacle.empty()) {
      coverage.built_in_leftovers_log |= needs.LogsUnder(plan.probes);
      continue;
    }
    coverage.is_settling |= !is_resubmitted;
    coverage.has_leftovers |= is_resubmitted;
    coverage.leftovers_log |= is_resubmitted && needs.LogsUnder(plan.probes);
  }
  for (const Recording* secondary : recording.secondaries) Measure(*secondary, plan, coverage);
}

void Substituter::MeasureOne(const std::shared_ptr<const ShaderSet>& original, const Variant* bound,
                             bool is_resubmitted, const Plan& plan, Coverage& coverage) {
  VariantCache& cache = *Member::Of(*original)->cache;
  const std::shared_ptr<const Build> build = cache.Find(plan, *original);
  if (!build) {
    coverage.is_settling = true;
    return BuildLater(original, !awaits_change_);
  }
  if (!build->variant || (bound != nullptr && Includes(bound->probes, build->variant->probes))) {
    AddBuild(*build, *cache.recipe(), coverage);
  } else if (is_resubmitted) {
    coverage.lacking_when_resubmitted.Add(UnionOf(build->variant->probes));
  } else {
    coverage.is_settling = true;
    if (!awaits_change_) ReportMiss();
  }
}

void AddBuild(const Build& build, const Recipe& recipe, Coverage& coverage) {
  coverage.remarks.insert(build.remarks.begin(), build.remarks.end());
  if (build.wanted.empty()) return;
  coverage.present.Add(UnionOf(build.variant ? build.variant->probes : recipe.built_in));
  if (build.failure.empty()) return;
  coverage.blocked.Add(UnionOf(build.wanted));
  coverage.obstacles.insert(build.failure);
  if (!recipe.obstacle.empty()) coverage.unreported.insert(build.failure);
}

}  // namespace shaderlog::agent
