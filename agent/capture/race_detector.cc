#include "agent/capture/race_detector.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <unordered_set>
#include <utility>

namespace shaderlog::agent {
namespace {

using Kind = SharedAccessEvent::Kind;

// These bound the memory and the time that events can take. Past them, races may be missed.
constexpr size_t kMaxOpenDispatches = 4;
constexpr size_t kMaxAccessesOfDispatch = 1 << 20;
constexpr uint32_t kMaxRuns = 256;
constexpr uint32_t kMaxRunLength = 1 << 16;

// Returns what an access's offset counts from, or nothing if the access can't race.
std::optional<BufferPlaces::Place> BaseOf(const SharedAccessEvent& event, uint32_t high_word,
                                          const BufferPlaces* places) {
  constexpr uint64_t kEndless = std::numeric_limits<uint64_t>::max();
  if (!event.IsInBuffer()) return {{event.variable, 0, kEndless}};
  if (event.is_input && (places == nullptr || !places->inputs_overlap)) return std::nullopt;
  if (event.memory == SharedAccessEvent::Memory::kAddress)
    return {{BufferPlaces::kAddressSpace, PairKey(0, high_word), kEndless}};
  if (places != nullptr) {
    const auto found = places->descriptors.find({event.set, event.binding, high_word});
    if (found != places->descriptors.end()) return found->second;
  }
  return {{~PairKey(high_word, event.set << 24 ^ event.binding), 0, kEndless}};
}

// Adds a copy of `access` for each run that the event's arguments describe. One that passes the end of its
// descriptor's range is left to the bounds check.
void AddRuns(RacedAccess access, const uint32_t* arguments, const BufferPlaces* places,
             std::vector<RacedAccess>& accesses) {
  const SharedAccessEvent& event = *access.event;
  const uint32_t first = *arguments++;
  const std::optional<BufferPlaces::Place> base =
      BaseOf(event, event.has_high_word ? *arguments++ : 0, places);
  if (first == SharedAccessEvent::kNowhere || !base) return;
  access.origin = base->first + (event.has_index ? first - uint64_t{*arguments++} * event.scalars_in_element
                                                 : event.array_offset);
  const uint32_t runs = event.scalars != 0 ? 1 : std::min(*arguments++, kMaxRuns);
  const uint32_t length = event.scalars != 0 ? event.scalars : std::min(*arguments++, kMaxRunLength);
  const uint64_t stride = event.scalars != 0 ? 0 : *arguments++;
  for (uint32_t run = 0; run < runs && length != 0; ++run) {
    const uint64_t offset = first + run * stride;
    if (offset + length > base->size) return;
    access.range = {base->space, base->first + offset, base->first + offset + length};
    if (event.has_value) access.store = {access.range.first, access.range.end, *arguments};
    accesses.push_back(access);
  }
}

// Names the two alike, whichever was seen first.
Conflict ConflictOf(const RacedAccess& a, const RacedAccess& b, RaceCause cause) {
  const auto rank = [](const RacedAccess* access) {
    const bool is_store = access->event->role == SharedAccessEvent::Role::kStore;
    return std::tuple(access->event->IsWrite(), !is_store, access->site->id, access->thread);
  };
  const auto [first, second] = std::ranges::minmax({&a, &b}, {}, rank);
  const uint64_t offset = std::max(a.range.first, b.range.first) - first->origin;
  return {{first->site, first->thread},
          {second->site, second->thread},
          static_cast<uint32_t>(offset / std::max(first->event->scalars_in_element, 1U)),
          cause};
}

// Returns the accesses up to a phase that may race, by phase and then by subgroup barriers. Most accesses
// read a workgroup variable in an epoch that doesn't write it, and those are left out.
std::vector<const RacedAccess*> SuspectsInOrder(std::span<InvocationHistory* const> workgroup,
                                                uint32_t last_phase) {
  const auto variable_and_epoch = [](const RacedAccess& access) {
    return PairKey(access.event->variable, access.epoch);
  };
  std::unordered_set<uint64_t> written;
  for (const InvocationHistory* invocation : workgroup) {
    for (const RacedAccess& access : invocation->accesses) {
      if (access.event->IsWrite()) written.insert(variable_and_epoch(access));
    }
  }
  std::vector<const RacedAccess*> suspects;
  for (const InvocationHistory* invocation : workgroup) {
    for (const RacedAccess& access : invocation->accesses) {
      if (access.phase <= last_phase &&
          (access.event->IsInBuffer() || written.contains(variable_and_epoch(access))))
        suspects.push_back(&access);
    }
  }
  std::ranges::stable_sort(suspects, {}, [](const RacedAccess* access) {
    return PairKey(access->in_subgroup << (32 - SharedAccessEvent::kSubgroupShift), access->phase);
  });
  return suspects;
}

void AddSync(InvocationHistory& invocation, uint32_t phase, uint32_t bits) {
  if (bits != 0) invocation.syncs.push_back({invocation.accesses.size(), phase, bits});
}

}  // namespace

void RaceDetector::Read(const Batch& batch, const Definitions& definitions, const Sink& sink) {
  const RowIndex index(batch);
  std::array<uint32_t, kMaxRecordWords> buffer{};
  for (const Section& section : batch.sections) {
    const Grid& grid = section.grid;
    if (!section.origin.dispatch || !grid.IsKnown()) continue;
    const uint64_t dispatch = *section.origin.dispatch;
    const Report report = [&](const Conflict& conflict) { sink(section, conflict); };
    for (Row row = section.begin; row < section.end;) {
      const uint64_t thread = batch.invocations[row];
      if (!definitions.site(index.TableOf(row).site).event()) {
        ++row;
        continue;
      }
      const std::pair key(dispatch, grid.WorkgroupOf(grid.GlobalOf(thread)));
      const auto [entry, is_new] = workgroups_.try_emplace(key);
      Workgroup& workgroup = entry->second;
      if (is_new) {
        workgroup.submit = section.origin.submit.value_or(0);
        workgroup.size = uint64_t{grid.group_size[0]} * grid.group_size[1] * grid.group_size[2];
        workgroup.places = places_of_(dispatch);
      }
      Invocation& invocation = workgroup.invocations[thread];
      for (; row < section.end && batch.invocations[row] == thread; ++row) {
        const Site& site = definitions.site(index.TableOf(row).site);
        if (!site.event()) continue;
        const uint32_t* arguments = index.ValuesOf(row, buffer).data() + site.extra_ids.words();
        Take(workgroup, invocation, {&site, thread}, arguments, report);
      }
      if (workgroup.ended != workgroup.size) continue;
      Compare(workgroup, dispatch, report);
      workgroups_.erase(entry);
    }
  }
}

void RaceDetector::Take(Workgroup& workgroup, Invocation& invocation, Conflict::Party party,
                        const uint32_t* arguments, const Report& report) {
  const SharedAccessEvent& event = *party.site->event();
  if (event.kind == Kind::kBarrierCounts) {
    // Those bits come from any time since the last event, so they count at both its phase and this one.
    const uint32_t bits = arguments[0] >> SharedAccessEvent::kSyncShift;
    const uint32_t phase = arguments[0] & ((1U << SharedAccessEvent::kSyncShift) - 1);
    AddSync(invocation, invocation.phase, bits);
    if (phase != invocation.phase) AddSync(invocation, phase, bits);
    invocation.phase = phase;
    invocation.in_subgroup = arguments[1];
    gaps_.has_cut_invocations |= (bits & SharedAccessEvent::Sync::kCut) != 0;
    return;
  }
  AddSync(invocation, invocation.phase, event.follows);
  if (event.IsAccess()) {
    AddRuns({.site = party.site,
             .event = &event,
             .thread = party.thread,
             .phase = invocation.phase,
             .in_subgroup = invocation.in_subgroup},
            arguments, workgroup.places.get(), invocation.accesses);
    return;
  }
  Leave(workgroup, invocation.phase++, party, report);
  if (event.kind == Kind::kEnd) ++workgroup.ended;
}

// This doesn't wait for the workgroup's end, since a divergent barrier may hang it.
void RaceDetector::Leave(Workgroup& workgroup, uint32_t phase, Conflict::Party party, const Report& report) {
  if (phase > workgroup.parted_in) return;
  std::vector<Leavers>& leavers = workgroup.leavers[phase];
  auto same = std::ranges::find(leavers, party.site, [](const Leavers& each) { return each.first.site; });
  if (same == leavers.end()) same = leavers.insert(same, {party});
  same->first.thread = std::min(same->first.thread, party.thread);
  ++same->count;
  uint64_t count = 0;
  for (const Leavers& each : leavers) count += each.count;
  if (count != workgroup.size) return;

  const auto ends = [](const Leavers& each) { return each.first.site->event()->kind == Kind::kEnd; };
  std::ranges::sort(leavers, {},
                    [&](const Leavers& each) { return std::pair(ends(each), each.first.site->id); });
  if (leavers.size() > 1 && !ends(leavers[0])) {
    workgroup.parted_in = phase;
    report({.first = leavers[0].first, .second = leavers[1].first, .waiting = leavers[0].count});
  }
  workgroup.leavers.erase(phase);
}

void RaceDetector::Compare(Workgroup& workgroup, uint64_t dispatch, const Report& report) {
  std::vector<InvocationHistory*> histories;
  for (auto& [thread, invocation] : workgroup.invocations) histories.push_back(&invocation);
  ResolveOrdering(histories);
  std::vector<const RacedAccess*> accesses = SuspectsInOrder(histories, workgroup.parted_in);

  const ShadowMemory::Report report_race = [&](const RacedAccess& a, const RacedAccess& b, RaceCause cause) {
    report(ConflictOf(a, b, cause));
  };
  ShadowMemory workgroup_memory;
  ShadowMemory buffers;
  uint32_t epoch = 0;
  for (const RacedAccess* access : accesses) {
    if (std::exchange(epoch, access->epoch) != access->epoch) workgroup_memory.Clear();
    ShadowMemory& shadow = access->event->IsInBuffer() ? buffers : workgroup_memory;
    shadow.Compare(*access, RaceInWorkgroup, report_race);
    shadow.Add(*access);
  }
  std::erase_if(accesses, [](const RacedAccess* access) { return !access->event->IsInBuffer(); });
  if (!accesses.empty()) CompareAcrossWorkgroups(accesses, dispatch, workgroup.submit, report_race);
}

void RaceDetector::CompareAcrossWorkgroups(std::span<const RacedAccess* const> accesses, uint64_t dispatch,
                                           uint64_t submit, const ShadowMemory::Report& report) {
  if (dispatches_.size() == kMaxOpenDispatches && !dispatches_.contains(dispatch))
    dispatches_.erase(dispatches_.begin());
  Dispatch& ended = dispatches_[dispatch];
  ended.submit = submit;
  for (const RacedAccess* access : accesses) ended.shadow.Compare(*access, RaceAcrossWorkgroups, report);
  if (ended.accesses.size() >= kMaxAccessesOfDispatch) return;
  for (const RacedAccess* access : accesses) ended.shadow.Add(ended.accesses.emplace_back(*access));
}

void RaceDetector::ForgetBefore(uint64_t submit) {
  const auto is_earlier = [&](const auto& entry) { return entry.second.submit < submit; };
  gaps_.has_incomplete_workgroups |= std::erase_if(workgroups_, is_earlier) != 0;
  std::erase_if(dispatches_, is_earlier);
}

}  // namespace shaderlog::agent
