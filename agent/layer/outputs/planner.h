#pragma once

#include <map>
#include <memory>

#include "agent/layer/outputs/addressed_buffers.h"
#include "agent/layer/outputs/summary_job.h"
#include "agent/layer/resources/bindings.h"

namespace shaderlog::agent {

// Attached to a recording: the queue of the reduction that follows each dispatch, by the dispatch's step.
struct RecordedReductions {
  std::map<size_t, std::shared_ptr<StepQueue>> queues;
};

// A shader that couldn't be read has no entry.
using WritesByShader = ObjectMap<ShaderId, const spirv::WrittenValues>;

// Fills in the job of a submit that has been numbered, and that the driver has yet to get. Descriptors are
// looked up only now, since they may be updated after they are bound.
class SummaryPlanner {
 public:
  struct Sources {
    const WritesByShader& writes;
    const Descriptors& descriptors;
    const AddressedBuffers& buffers;
    Definitions definitions;
  };

  SummaryPlanner(Sources sources, const TrackedSubmit& tracked, VkQueue queue, SummaryJob& job)
      : sources_(std::move(sources)), tracked_(tracked), queue_(queue), job_(job) {}

  // Call it for each of the submit's recordings, in order.
  void Add(const Recording& recording);

 private:
  void AddCommand(const Recording::Action& action, const Bindings& bindings,
                  std::shared_ptr<StepQueue> queue);
  // Sets the item's `shader` and `is_wanted`.
  void ApplyFilter(SummaryJob::Item& item) const;
  // These two add to the item's omissions.
  std::vector<WrittenRange> RangesOf(const Recording::Action& action, const Bindings& bindings,
                                     SummaryJob::Item& item);
  void AddRanges(const spirv::TypedBuffer& declared, const Bindings& bindings, SummaryJob::Item& item,
                 std::vector<WrittenRange>& ranges);

  const Sources sources_;
  const TrackedSubmit& tracked_;
  VkQueue queue_;
  SummaryJob& job_;
  size_t next_command_ = 0;
};

}  // namespace shaderlog::agent
