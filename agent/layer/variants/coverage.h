#pragma once

#include <optional>
#include <set>
#include <string>

#include "lib/record/run.h"

namespace shaderlog::agent {

// How far some pipelines, or the commands of some submits, have a plan's probes.
struct Coverage {
  void Add(const Coverage& more);

  bool has_work = false;
  // Some were recorded before their variants were there. Later recordings should do better.
  bool is_settling = false;
  Probes present;
  Probes lacking_when_resubmitted;
  Probes blocked;
  std::set<std::string> obstacles;   // The reasons for those.
  std::set<std::string> unreported;  // Those of the reasons that have had no notice of their own.
  // A recording that is resubmitted has probes that were cleared. They may log, if its slots can't be closed.
  bool has_leftovers = false;
  bool leftovers_log = false;
  bool built_in_leftovers_log = false;  // The same for a pipeline that has no variants.
  std::set<std::string> remarks;        // As in ShaderFacts.
};

// All that is known of a change of probes when it is answered.
struct Evidence {
  Coverage prepared;              // Of the pipelines that were built for it.
  bool prepared_all = false;      // The program has some, and no others.
  Coverage submitted;             // Of the submits since.
  std::optional<uint64_t> frame;  // The next, if all of it can be expected to be like the last.
  bool presents = false;          // It has presented, and isn't merely able to.
  bool was_out_of_date = false;   // A present has failed on purpose, for --recreate-swapchain.
};

// The answer to a request that added `added`, and left `all` set.
ProbeChange Judge(const Evidence& evidence, const Probes& added, const Probes& all);

// These are also for notices.
std::string DescribeResubmitted(const Evidence& evidence);
std::string DescribeObstacle(std::string_view obstacle);

}  // namespace shaderlog::agent
