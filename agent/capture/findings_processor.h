#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "agent/capture/race_detector.h"
#include "agent/capture/shader_registry.h"
#include "agent/capture/submit_tracker.h"

namespace shaderlog::agent {

// Turns what checked shaders log into what is kept: evidence into findings, and findings into the first few
// of each site. For the drain thread, which gives it the batches in order.
class FindingsProcessor {
 public:
  FindingsProcessor(SubmitTracker& submit_tracker, ShaderRegistry& shaders)
      : submit_tracker_(submit_tracker), shaders_(shaders) {}

  // Takes a batch that no filter has been applied to. None of the results is empty.
  std::vector<Batch> Review(Batch batch, const FilterHistory& filters);
  // Call it when the logs have been read.
  void ForgetFinishedWork();

  // They have every site of the results.
  const Definitions& definitions() const { return definitions_; }

 private:
  void Append(const SectionHeader& section, const Conflict& conflict, BatchBuilder& findings);
  SiteId SiteFor(const Conflict& conflict);

  SubmitTracker& submit_tracker_;
  ShaderRegistry& shaders_;
  Definitions definitions_;
  uint64_t definitions_version_ = 0;
  RaceDetector detector_;
  std::map<std::pair<SiteId, SiteId>, SiteId> finding_sites_;  // By the sites of the two parties.
  // Inlining and unrolling make many sites of one line, and those share their findings' site.
  std::map<std::pair<ShaderId, std::string>, SiteId> sites_by_format_;
};

}  // namespace shaderlog::agent
