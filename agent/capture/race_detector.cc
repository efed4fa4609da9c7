#include "agent/capture/race_detector.h"

#include <algorithm>

#include "lib/record/shared_access_event.h"

namespace shaderlog::agent {
namespace {

using Kind = SharedAccessEvent::Kind;

// Two would do, but for subgroup barriers, which order some pairs.
constexpr size_t kMaxTouchers = 64;

bool Writes(Kind kind) { return kind == Kind::kWrite || kind == Kind::kAtomicWrite; }
bool IsAtomic(Kind kind) { return kind == Kind::kAtomicRead || kind == Kind::kAtomicWrite; }
bool CanRace(Kind a, Kind b) { return (Writes(a) || Writes(b)) && !(IsAtomic(a) && IsAtomic(b)); }

bool HasSubgroupBarrierBetween(uint32_t a, uint32_t b) {
  return a != b && a >> SharedAccessEvent::kSubgroupShift == b >> SharedAccessEvent::kSubgroupShift;
}

// Names the two alike, whichever was seen first.
Conflict InOrder(Conflict::Party a, Conflict::Party b, uint32_t scalar = 0) {
  const auto rank = [](const Conflict::Party& party) {
    const Kind kind = party.site->event()->kind;
    return std::tuple(Writes(kind) || kind == Kind::kEnd, party.site->id, party.thread);
  };
  return rank(a) < rank(b) ? Conflict{a, b, scalar} : Conflict{b, a, scalar};
}

}  // namespace

void RaceDetector::Read(const Batch& batch, const Definitions& definitions, const Sink& sink) {
  const RowIndex index(batch);
  std::array<uint32_t, kMaxRecordWords> buffer{};
  for (const Section& section : batch.sections) {
    const Grid& grid = section.grid;
    if (!section.origin.dispatch || !grid.IsKnown()) continue;
    const uint64_t size = uint64_t{grid.group_size[0]} * grid.group_size[1] * grid.group_size[2];
    const Report report = [&](const Conflict& conflict) { sink(section, conflict); };
    for (Row row = section.begin; row < section.end; ++row) {
      const Site& site = definitions.site(index.TableOf(row).site);
      if (!site.event()) continue;
      const uint64_t thread = batch.invocations[row];
      const std::pair key(*section.origin.dispatch, grid.WorkgroupOf(grid.GlobalOf(thread)));
      Workgroup& workgroup = workgroups_[key];
      workgroup.submit = section.origin.submit.value_or(0);
      BarrierCounts& counts = workgroup.barrier_counts[thread];
      const uint32_t* arguments = index.ValuesOf(row, buffer).data() + site.extra_ids.words();

      const Kind kind = site.event()->kind;
      if (kind == Kind::kBarrierCounts) {
        counts = {arguments[0], arguments[1]};
      } else if (counts.phase > workgroup.parted_in.value_or(counts.phase)) {
        // Nothing can be said of it.
      } else if (kind == Kind::kBarrier || kind == Kind::kEnd) {
        Leave(workgroup, size, {&site, thread}, report);
      } else if (arguments[0] != SharedAccessEvent::kNowhere) {
        Touch(workgroup.phases[counts.phase], site, {thread, counts.in_subgroup}, arguments[0], report);
      }
      if (kind == Kind::kEnd && ++workgroup.ended == size) workgroups_.erase(key);
    }
  }
}

void RaceDetector::Touch(Phase& phase, const Site& site, Accessor accessor, uint32_t first_scalar,
                         const Report& report) {
  const SharedAccessEvent& access = *site.event();
  const auto is_unordered = [&](const Accessor& other) {
    return other.thread != accessor.thread &&
           !HasSubgroupBarrierBetween(other.in_subgroup, accessor.in_subgroup);
  };
  std::vector<const Site*> reported;  // A vector races once, not once for each component.
  for (uint32_t scalar = first_scalar; scalar - first_scalar < access.scalars; ++scalar) {
    std::vector<Touches>& cell = phase.cells[PairKey(scalar, access.variable)];
    for (const Touches& earlier : cell) {
      if (!CanRace(access.kind, earlier.site->event()->kind) ||
          std::ranges::count(reported, earlier.site) != 0)
        continue;
      const auto other = std::ranges::find_if(earlier.by, is_unordered);
      if (other == earlier.by.end()) continue;
      reported.push_back(earlier.site);
      report(InOrder({&site, accessor.thread}, {earlier.site, other->thread}, scalar));
    }
    const auto own = std::ranges::find(cell, &site, &Touches::site);
    if (own == cell.end()) {
      cell.push_back({&site, {accessor}});
    } else if (own->by.size() < kMaxTouchers && own->by.back() != accessor) {
      own->by.push_back(accessor);
    }
  }
}

void RaceDetector::Leave(Workgroup& workgroup, uint64_t size, Conflict::Party party, const Report& report) {
  const uint32_t number = workgroup.barrier_counts[party.thread].phase;
  Phase& phase = workgroup.phases[number];
  if (!phase.first_to_leave) phase.first_to_leave = party;
  if (phase.first_to_leave->site != party.site && workgroup.parted_in != number) {
    workgroup.parted_in = number;
    report(InOrder(*phase.first_to_leave, party));
  }
  if (++phase.left == size) workgroup.phases.erase(number);
}

void RaceDetector::ForgetBefore(uint64_t submit) {
  std::erase_if(workgroups_, [&](const auto& entry) { return entry.second.submit < submit; });
}

}  // namespace shaderlog::agent
