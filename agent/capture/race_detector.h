// Finds races and divergent barriers in the SharedAccessEvents that a dispatch's invocations log.
//
// Barriers cut a workgroup's life into phases, which each invocation counts for itself. Once all have ended,
// their accesses are compared with each other, and with those of the workgroups that ended before, in
// whatever order they really happened. Missing records can hide a finding, but can't cause one.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "agent/capture/shadow_memory.h"
#include "lib/record/batch.h"
#include "lib/record/buffer_places.h"

namespace shaderlog::agent {

struct Conflict {
  struct Party {
    const Site* site = nullptr;
    uint64_t thread = 0;
  };

  // Either both touch `element` of the first's array, and `first` reads it if either does; or `first` is at a
  // barrier, and `second` at another or at its end.
  Party first, second;
  uint32_t element = 0;
  RaceCause cause = RaceCause::kNoBarrier;
  uint32_t waiting = 0;  // How many invocations are at the first's barrier.
};

class RaceDetector {
 public:
  using Sink = std::function<void(const SectionHeader&, const Conflict&)>;
  // Returns null if it isn't known where a dispatch's buffers lie. Each binding then counts as separate.
  using PlacesOf = std::function<std::shared_ptr<const BufferPlaces>(uint64_t dispatch)>;

  // Where the events fell short.
  struct Gaps {
    bool has_cut_invocations = false;  // Their budgets ran out.
    bool has_incomplete_workgroups = false;
  };

  explicit RaceDetector(PlacesOf places_of) : places_of_(std::move(places_of)) {}

  // Each invocation's records must come in program order. Records of other kinds are ignored. The sites must
  // outlive the detector.
  void Read(const Batch& batch, const Definitions& definitions, const Sink& sink);
  // Frees what it has of earlier submits. A workgroup is left only if some of its events are missing.
  void ForgetBefore(uint64_t submit);
  bool is_idle() const { return workgroups_.empty() && dispatches_.empty(); }
  Gaps gaps() const { return gaps_; }

 private:
  struct Invocation : InvocationHistory {
    uint32_t phase = 0;
    uint32_t in_subgroup = 0;
  };
  // The invocations that leave a phase by one site.
  struct Leavers {
    Conflict::Party first;
    uint32_t count = 0;
  };
  struct Workgroup {
    uint64_t submit = 0;
    uint64_t size = 0;
    std::shared_ptr<const BufferPlaces> places;
    std::map<uint64_t, Invocation> invocations;        // By thread.
    std::map<uint32_t, std::vector<Leavers>> leavers;  // By phase, until all have left it.
    // Once invocations have parted at a barrier, their later phases don't correspond.
    uint32_t parted_in = RacedAccess::kNever;
    uint64_t ended = 0;
  };
  // The accesses to buffers of the workgroups that have ended.
  struct Dispatch {
    uint64_t submit = 0;
    std::deque<RacedAccess> accesses;
    ShadowMemory shadow;
  };
  using Report = std::function<void(const Conflict&)>;

  void Take(Workgroup& workgroup, Invocation& invocation, Conflict::Party party, const uint32_t* arguments,
            const Report& report);
  static void Leave(Workgroup& workgroup, uint32_t phase, Conflict::Party party, const Report& report);
  void Compare(Workgroup& workgroup, uint64_t dispatch, const Report& report);
  void CompareAcrossWorkgroups(std::span<const RacedAccess* const> accesses, uint64_t dispatch,
                               uint64_t submit, const ShadowMemory::Report& report);

  PlacesOf places_of_;
  std::map<std::pair<uint64_t, Point>, Workgroup> workgroups_;  // By dispatch and id.
  std::map<uint64_t, Dispatch> dispatches_;
  Gaps gaps_;
};

}  // namespace shaderlog::agent
