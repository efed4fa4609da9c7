// Finds races and divergent barriers in the SharedAccessEvents that a workgroup's invocations log.
//
// Barriers cut a workgroup's life into phases, which each invocation counts for itself. Two accesses race if
// they are in the same phase, in whatever order they really happened. Missing records can hide a finding, but
// can't cause one.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "lib/record/batch.h"

namespace shaderlog::agent {

struct Conflict {
  struct Party {
    const Site* site = nullptr;
    uint64_t thread = 0;
  };

  // Either both touch `scalar`, and `first` reads it if either does; or `first` is at a barrier, and `second`
  // at another or at its end.
  Party first, second;
  uint32_t scalar = 0;
};

class RaceDetector {
 public:
  using Sink = std::function<void(const SectionHeader&, const Conflict&)>;

  // Each invocation's records must come in program order. Records of other kinds are ignored. The sites must
  // outlive the detector.
  void Read(const Batch& batch, const Definitions& definitions, const Sink& sink);
  // Frees the workgroups of earlier submits. Some are left only if their events were lost.
  void ForgetBefore(uint64_t submit);
  bool is_idle() const { return workgroups_.empty(); }

 private:
  struct BarrierCounts {
    uint32_t phase = 0;
    uint32_t in_subgroup = 0;
  };
  struct Accessor {
    uint64_t thread = 0;
    uint32_t in_subgroup = 0;

    bool operator==(const Accessor&) const = default;
  };
  // Who has touched one scalar at one site.
  struct Touches {
    const Site* site = nullptr;
    std::vector<Accessor> by;
  };
  struct Phase {
    std::unordered_map<uint64_t, std::vector<Touches>> cells;  // By variable and scalar.
    std::optional<Conflict::Party> first_to_leave;
    uint64_t left = 0;
  };
  struct Workgroup {
    uint64_t submit = 0;
    std::unordered_map<uint64_t, BarrierCounts> barrier_counts;  // By thread.
    std::map<uint32_t, Phase> phases;
    // Once invocations have parted at a barrier, their later phases don't correspond.
    std::optional<uint32_t> parted_in;
    uint64_t ended = 0;
  };
  using Report = std::function<void(const Conflict&)>;

  static void Touch(Phase& phase, const Site& site, Accessor accessor, uint32_t first_scalar,
                    const Report& report);
  static void Leave(Workgroup& workgroup, uint64_t size, Conflict::Party party, const Report& report);

  std::map<std::pair<uint64_t, Point>, Workgroup> workgroups_;  // By dispatch and id.
};

}  // namespace shaderlog::agent
