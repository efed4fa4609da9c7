#include "agent/layer/variants/change_runner.h"

#include <algorithm>

#include "lib/expression/logpoint.h"

namespace shaderlog::agent {
namespace {

// How long a change waits to be seen in a frame, once its variants are there.
constexpr std::chrono::seconds kWatchTime{2};
// It waits again, up to this many times, while a few slow submits keep the program busy. Some drivers compile
// a shader only when it first runs.
constexpr int kMaxWaits = 15;
constexpr uint64_t kFewSubmits = 8;
// A change has variants built for the pipelines that ran within this time of the latest, and for more of the
// next most recent up to this number. If none of those holds a new logpoint, it looks through the rest, and
// builds at most as many again. The others get theirs when they are next bound.
constexpr std::chrono::seconds kRecentUse{5};
constexpr size_t kMinPrepared = 64;

using Originals = std::vector<std::shared_ptr<ShaderSet>>;

VariantCache& CacheOf(const ShaderSet& original) { return *VariantCache::Member::Of(original)->cache; }

// All that can be bound.
Originals OriginalsOf(const Pipelines& pipelines) {
  Originals originals = pipelines.pipelines.All();
  std::ranges::move(pipelines.shader_objects.All(), std::back_inserter(originals));
  std::erase_if(originals, [](const auto& shaders) {
    return VariantCache::Member::Of(*shaders) == nullptr || CacheOf(*shaders).recipe()->is_library;
  });
  return originals;
}

// The originals by when they last ran, latest first. The program may destroy them meanwhile.
struct Candidates {
  std::vector<std::weak_ptr<ShaderSet>> recent;
  std::vector<std::weak_ptr<ShaderSet>> older;
};

Candidates CandidatesAmong(const Originals& originals) {
  std::multimap<Clock::time_point, std::weak_ptr<ShaderSet>, std::greater<>> by_use;
  for (const auto& original : originals) by_use.emplace(CacheOf(*original).last_used(), original);
  Candidates candidates;
  for (const auto& [used, original] : by_use) {
    const auto alive = original.lock();
    const bool has_run = used != CacheOf(*alive).created();
    const bool is_recent =
        candidates.recent.size() < kMinPrepared || (has_run && used + kRecentUse >= by_use.begin()->first);
    (is_recent ? candidates.recent : candidates.older).push_back(original);
  }
  return candidates;
}

}  // namespace

ChangeRunner::ChangeRunner(Device& device, CurrentPlan& plan, TaskThread& builder, Substituter& substituter)
    : device_(device),
      plan_(plan),
      builder_(builder),
      substituter_(substituter),
      first_checks_(plan.Get()->probes.checks),
      target_(*plan.Get()) {}

Probes ChangeRunner::ProbesAfter(const ProbeChange& change) const {
  if (change.probes.checks.Has(Check::kHazards) && !first_checks_.Has(Check::kHazards))
    Fail("--check hazards must follow the program's buffers from the start; give it to 'run'");
  Probes probes = change.clears ? Probes() : target_.probes;
  probes.Add(change.probes);
  if (probes.logpoints.size() > Logpoint::kMaxCount)
    Fail("that would be over the limit of {} logpoints; add --clear", Logpoint::kMaxCount);
  if (change.probes.checks.Has(Check::kBounds) && !first_checks_.Has(Check::kBounds)) {
    device_.capture().notices().Add(
        "check",
        "bounds wasn't on from the start, so it leaves out the ranges of uniform buffers, the lengths of "
        "unsized "
        "arrays of descriptors, and addresses that aren't null or misaligned; give it to 'run' for those");
  }
  return probes;
}

void ChangeRunner::Take(FilterChange request) {
  const MutexLock lock(mutex_);
  const bool has_filter = !request.probes || !request.probes->keeps_filter;
  const bool chooses_shaders = has_filter && request.mode == FilterChange::Mode::kFilter;
  Plan plan = target_;
  if (chooses_shaders) plan.shaders = Filter::Parse(WithNextFrame(request.filter, 0));
  if (request.probes) {
    plan.probes = ProbesAfter(*request.probes);
    plan.has_launch_probes &= !request.probes->clears;
  } else if (!chooses_shaders || !plan.probes.RewriteShaders() ||
             (target_.ChoosesLike(plan.shaders) && !substituter_.IsPastFilter())) {
    // No pipeline changes, so the filter needn't wait. It comes after those of any pending requests.
    target_.shaders = plan.shaders;
    if (pending_) {
      for (FilterChange& earlier : pending_->requests) earlier.probes->keeps_filter = true;
    }
    return device_.capture().capture_filter().Change(std::move(request), device_.capture().link());
  } else {
    request.probes.emplace();
  }

  ++plan.number;
  plan.since = Clock::now();
  Pending joined;
  if (pending_) joined = {std::move(pending_->requests), pending_->added, pending_->recreates_swapchain};
  if (request.probes->clears) joined.added = {};
  joined.added.Add(request.probes->probes);
  joined.recreates_swapchain |= request.probes->recreates_swapchain;
  joined.requests.push_back(std::move(request));
  pending_ = std::move(joined);
  builder_.Post([this, plan, added = pending_->added] { Prepare(plan, added); });
  target_ = std::move(plan);
}

bool ChangeRunner::IsTarget(const Plan& plan) const {
  const MutexLock lock(mutex_);
  return plan.number == target_.number;
}

// Many libraries enable the swapchain extension for work that is never shown.
bool ChangeRunner::HasPresented() const {
  return device_.driver().traits.presents && *device_.capture().submit_tracker().Next().frame != 0;
}

void ChangeRunner::Prepare(const Plan& plan, const Probes& added) {
  Evidence evidence;
  const auto is_wanted = [&] { return IsTarget(plan) && !device_.capture().is_finished(); };
  // Returns whether it got through them all with at most that many variants.
  const auto prepare = [&](const std::vector<std::weak_ptr<ShaderSet>>& originals, size_t variants_left) {
    for (const std::weak_ptr<ShaderSet>& weak : originals) {
      if (variants_left == 0 || !is_wanted()) return false;
      const auto original = weak.lock();
      if (!original) continue;
      const std::shared_ptr<const Build> build = CacheOf(*original).Prepare(plan, *original);
      AddBuild(*build, *CacheOf(*original).recipe(), evidence.prepared);
      if (build->variant) --variants_left;
    }
    return true;
  };
  const auto [recent, older] = CandidatesAmong(OriginalsOf(device_.part<Pipelines>()));
  prepare(recent, recent.size());
  const bool looks_further = !evidence.prepared.present.Includes({.logpoints = added.logpoints});
  evidence.prepared_all = !recent.empty() && prepare(older, looks_further ? kMinPrepared : 0);
  if (is_wanted()) Switch(plan, std::move(evidence));
}

void ChangeRunner::Switch(const Plan& plan, Evidence evidence) {
  substituter_.SetAwaitsChange(true);
  plan_.Set(plan);
  for (const auto& original : OriginalsOf(device_.part<Pipelines>()))
    CacheOf(*original).Trim(plan, *original);

  const MutexLock lock(mutex_);
  if (plan.number != target_.number) return;
  pending_->evidence = std::move(evidence);
  pending_->evidence.presents = HasPresented();
  const Evidence& known = pending_->evidence;
  if (pending_->added.RewriteShaders() && known.prepared_all &&
      !known.prepared.present.Overlaps(pending_->added))
    return Answer();
  is_watching_ = true;
  WaitLonger();
}

void ChangeRunner::WaitLonger() {
  const Clock::time_point deadline = Clock::now() + kWatchTime;
  pending_->deadline = deadline;
  ++pending_->waits;
  builder_.Post(
      [this, deadline, was_busy = IsBusy()] {
        const MutexLock lock(mutex_);
        if (!pending_ || pending_->deadline != deadline) return;
        const bool is_slow = pending_->submits < kFewSubmits && (was_busy || IsBusy());
        if (is_slow && pending_->waits < kMaxWaits) return WaitLonger();
        Answer();
      },
      deadline);
}

bool ChangeRunner::IsBusy() const {
  const SubmitTracker& tracker = device_.capture().submit_tracker();
  return tracker.OldestInFlight() < *tracker.Next().submit;
}

void ChangeRunner::OnSubmit(SubmitCall& call) {
  const Clock::time_point now = Clock::now();
  for (const Recordings& batch : call.recordings) {
    for (const auto& recording : batch) substituter_.NoteUse(*recording, now);
  }
  if (!is_watching_ && (!plan_.has_probes() || substituter_.IsPastFilter())) return;

  const std::shared_ptr<const Plan> plan = plan_.Get();
  Coverage coverage;
  for (const Recordings& batch : call.recordings) {
    for (const auto& recording : batch) substituter_.Measure(*recording, *plan, coverage);
  }
  const uint64_t frame = *device_.capture().submit_tracker().Next().frame;
  const MutexLock lock(mutex_);
  if (!pending_) {
    ReportGaps(coverage, *plan);
  } else if (pending_->deadline && plan->number == target_.number) {
    Watch(coverage, frame);
  }
}

// A change comes into force with the first submit of a frame. Where frames have several, the one before
// stands for it. Until a program has presented, any submit will do.
void ChangeRunner::Watch(const Coverage& submit, uint64_t frame) {
  Pending& pending = *pending_;
  const bool has_swapchains = device_.driver().traits.presents;
  pending.evidence.presents = has_swapchains && frame != 0;
  const bool starts_frame = !pending.evidence.presents || (pending.frame && pending.frame != frame);
  pending.frame = frame;
  ++pending.submits;
  pending.evidence.submitted.Add(submit);
  if (!starts_frame) return pending.frame_coverage.Add(submit);

  Coverage recent = std::exchange(pending.frame_coverage, pending.evidence.presents ? submit : Coverage());
  recent.Add(submit);
  if (!Holds(recent)) return;
  if (pending.evidence.presents) pending.evidence.submitted = std::move(recent);
  if (pending.evidence.presents || !has_swapchains) pending.evidence.frame = frame;
  Answer();
}

bool ChangeRunner::Holds(const Coverage& frame) {
  Pending& pending = *pending_;
  const bool is_stale = frame.has_leftovers || frame.lacking_when_resubmitted.RewriteShaders();
  if (is_stale && pending.recreates_swapchain && pending.evidence.presents) {
    pending.recreates_swapchain = false;
    pending.frame.reset();
    pending.submits = 0;
    pending.frame_coverage = pending.evidence.submitted = {};
    pending.evidence.was_out_of_date = wants_new_swapchain_ = true;
    WaitLonger();
    return false;
  }
  if (frame.is_settling || wants_new_swapchain_) return false;
  return pending.added.RewriteShaders() ? frame.present.Overlaps(pending.added) : frame.has_work;
}

void ChangeRunner::Answer() {
  Pending pending = std::move(*std::exchange(pending_, std::nullopt));
  if (wants_new_swapchain_) pending.evidence.was_out_of_date = false;  // No present has come to say so.
  Capture& capture = device_.capture();
  for (std::string& miss : capture.shaders().DescribeMisses(pending.added.logpoints))
    pending.evidence.prepared.remarks.insert(std::move(miss));
  for (FilterChange& request : pending.requests) {
    ProbeChange answer = Judge(pending.evidence, request.probes->probes, target_.probes);
    answer.keeps_filter = request.probes->keeps_filter;
    if (const std::string_view why = WhyNothingLogs(request); !why.empty()) answer.remarks.emplace_back(why);
    request.probes = std::move(answer);
    capture.capture_filter().Change(std::move(request), capture.link());
  }
  is_watching_ = wants_new_swapchain_ = false;
  substituter_.SetAwaitsChange(false);
}

// Empty unless the request adds probes that its filter, or the one that it keeps, silences.
std::string_view ChangeRunner::WhyNothingLogs(const FilterChange& request) const {
  if (request.probes->probes == Probes()) return {};
  const Origin next = device_.capture().submit_tracker().Next();
  Filter filter = Filter::Parse(WithNextFrame(request.filter, *next.frame + 1));
  if (request.probes->keeps_filter) {
    const CaptureFilter::InForce kept = device_.capture().capture_filter().Latest();
    if (kept.mode == FilterChange::Mode::kOff)
      return "capture is off, so the probes log nothing until 'set --all' or a filter";
    filter = *kept.filter;
  }
  const auto has_first_frame = [](const Interval& frames) { return frames.Contains(0); };
  if (device_.driver().traits.presents && !HasPresented() && !filter.frames.empty() &&
      std::ranges::none_of(filter.frames, has_first_frame))
    return "the program is in frame 0 until it presents, so the probes log nothing until then; --submit or "
           "--dispatch chooses among its work";
  if (!IsPast(filter, next)) return {};
  return "the filter lets no later command through, so the probes log nothing until 'set --all' or another "
         "filter";
}

// What the launch asked for and doesn't get counts as uncaptured. A later change has said its own limits.
void ChangeRunner::ReportGaps(const Coverage& coverage, const Plan& plan) const {
  Notices& notices = device_.capture().notices();
  const std::string_view kind = plan.number == 0 ? "capture" : "scope";
  if (coverage.lacking_when_resubmitted.RewriteShaders())
    notices.Add(kind, DescribeResubmitted({.presents = HasPresented()}));
  for (const std::string& obstacle : coverage.unreported) notices.Add(kind, DescribeObstacle(obstacle));
}

}  // namespace shaderlog::agent
