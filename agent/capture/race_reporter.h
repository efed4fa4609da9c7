#pragma once

#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "agent/capture/race_detector.h"
#include "agent/capture/shader_registry.h"
#include "agent/link/link.h"
#include "lib/packet/packet_decoder.h"

namespace shaderlog::agent {

// Makes findings of the conflicts that a RaceDetector finds, and notices of its gaps. For the drain thread.
class RaceReporter {
 public:
  RaceReporter(ShaderRegistry& shaders, CommandSource& commands, Link& link);

  // Returns the findings that the batch's shared-access events complete. It may define sites for them.
  std::vector<Batch> Read(const Batch& batch, const Definitions& definitions);
  // Frees the state of all earlier submits, whose records must have been read.
  void ForgetBefore(uint64_t submit);

 private:
  void Append(const SectionHeader& section, const Conflict& conflict, BatchBuilder& findings);
  SiteId SiteFor(const Conflict& conflict);
  void ReportGaps();

  ShaderRegistry& shaders_;
  Link& link_;
  RaceDetector detector_;
  RaceDetector::Gaps reported_;
  std::map<std::tuple<SiteId, SiteId, RaceCause>, SiteId> finding_sites_;  // By the sites of the two parties.
  // Inlining and unrolling make many sites of one line, and those share their findings' site.
  std::map<std::pair<ShaderId, std::string>, SiteId> sites_by_format_;
};

}  // namespace shaderlog::agent
