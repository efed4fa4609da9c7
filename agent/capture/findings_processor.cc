#include "agent/capture/findings_processor.h"

#include "agent/capture/race_reporter.h"

namespace shaderlog::agent {

FindingsProcessor::FindingsProcessor(CounterReporter& counters, ShaderRegistry& shaders,
                                     TracedFrame& traced_frame, CommandSource& commands, Link& link)
    : counters_(counters),
      shaders_(shaders),
      traced_frame_(traced_frame),
      races_(std::make_unique<RaceReporter>(shaders, commands, link)) {}

FindingsProcessor::~FindingsProcessor() = default;

std::vector<Batch> FindingsProcessor::Process(Batch batch, const FilterHistory& filters) {
  shaders_.Refresh(definitions_, definitions_version_);
  std::vector<Batch> batches = races_->Read(batch, definitions_);
  batches.push_back(std::move(batch));

  shaders_.Refresh(definitions_, definitions_version_);
  for (Batch& each : batches) {
    each = traced_frame_.Apply(filters.Apply(definitions_, std::move(each)), definitions_, filters);
    each = counters_.ApplyFindingCaps(each, definitions_, filters);
  }
  std::erase_if(batches, [](const Batch& each) { return each.size() == 0; });
  return batches;
}

void FindingsProcessor::ForgetBefore(uint64_t submit) { races_->ForgetBefore(submit); }

}  // namespace shaderlog::agent
