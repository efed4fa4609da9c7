#pragma once

#include <memory>
#include <vector>

#include "agent/capture/counter_reporter.h"
#include "agent/capture/shader_registry.h"
#include "agent/capture/traced_frame.h"
#include "agent/link/link.h"
#include "lib/filter/filter_history.h"
#include "lib/packet/packet_decoder.h"

namespace shaderlog::agent {

class RaceReporter;

// Turns what checked shaders log into the findings that a run keeps. It finds races in the shared-access
// events, and applies the cap on each site's findings. It also keeps a trace of pixels to one frame. For the
// drain thread, which passes it the batches in order.
class FindingsProcessor {
 public:
  FindingsProcessor(CounterReporter& counters, ShaderRegistry& shaders, TracedFrame& traced_frame,
                    CommandSource& commands, Link& link);
  ~FindingsProcessor();

  // Takes a batch that no filter has been applied to. Returns the batches to send, none of them empty.
  std::vector<Batch> Process(Batch batch, const FilterHistory& filters);
  // Frees the state of all earlier submits, whose records must have been processed.
  void ForgetBefore(uint64_t submit);

  // These include every site in the results of Process.
  const Definitions& definitions() const { return definitions_; }

 private:
  CounterReporter& counters_;
  ShaderRegistry& shaders_;
  TracedFrame& traced_frame_;
  Definitions definitions_;
  uint64_t definitions_version_ = 0;
  const std::unique_ptr<RaceReporter> races_;
};

}  // namespace shaderlog::agent
