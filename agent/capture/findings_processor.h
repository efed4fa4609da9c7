#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "agent/capture/counter_reporter.h"
#include "agent/capture/race_detector.h"
#include "agent/capture/shader_registry.h"
#include "agent/capture/traced_frame.h"
#include "lib/filter/filter_history.h"

namespace shaderlog::agent {

// Turns what checked shaders log into the findings that a run keeps. It finds races in the shared-access
// events, and applies the cap on each site's findings. It also keeps a trace of pixels to one frame. For the
// drain thread, which passes it the batches in order.
class FindingsProcessor {
 public:
  FindingsProcessor(CounterReporter& counters, ShaderRegistry& shaders, TracedFrame& traced_frame)
      : counters_(counters), shaders_(shaders), traced_frame_(traced_frame) {}

  // Takes a batch that no filter has been applied to. Returns the batches to send, none of them empty.
  std::vector<Batch> Process(Batch batch, const FilterHistory& filters);
  // Frees the state of all earlier submits, whose records must have been processed.
  void ForgetBefore(uint64_t submit);

  // These include every site in the results of Process.
  const Definitions& definitions() const { return definitions_; }

 private:
  void Append(const SectionHeader& section, const Conflict& conflict, BatchBuilder& findings);
  SiteId SiteFor(const Conflict& conflict);

  CounterReporter& counters_;
  ShaderRegistry& shaders_;
  TracedFrame& traced_frame_;
  Definitions definitions_;
  uint64_t definitions_version_ = 0;
  RaceDetector detector_;
  std::map<std::pair<SiteId, SiteId>, SiteId> finding_sites_;  // By the sites of the two parties.
  // Inlining and unrolling make many sites of one line, and those share their findings' site.
  std::map<std::pair<ShaderId, std::string>, SiteId> sites_by_format_;
};

}  // namespace shaderlog::agent
