// What the GPU is to summarise after one execution of one dispatch, and the results.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <span>
#include <vector>

#include "agent/layer/device/staging_pool.h"
#include "lib/record/output_summary.h"
#include "lib/spirv/written_values.h"

namespace shaderlog::agent {

// One entry of a StepQueue, as reduction.glsl has it.
struct ReductionStep {
  VkDispatchIndirectCommand groups{};  // For reduce.comp. There is a task for each y.
  uint32_t was_taken = 0;
  uint64_t tasks = 0;  // An address, and so is the next.
  uint64_t next = 0;
};

// A range of one of the program's buffers that a dispatch may write.
struct WrittenRange {
  BufferPart buffer;  // Of less than 4 GiB.
  DescriptorNumber descriptor;
  uint64_t address = 0;
  std::span<const spirv::StridedScalars> parts;
};

// The GPU must be done with it when it is destroyed.
class Reduction {
 public:
  // Throws if the driver has no memory for it.
  Reduction(std::span<const WrittenRange> ranges, StagingPool& pool);

  // Its `next` is left for the StepQueue.
  const ReductionStep& step() const { return step_; }
  size_t bytes() const { return bytes_; }

  // Returns a summary for each range and type. The GPU must have taken the step, and have finished.
  std::vector<OutputSummary> Results() const;

 private:
  struct Task;
  struct Partial;
  // The partial results that make up one summary.
  struct Share {
    OutputSummary summary;
    size_t first_partial = 0, partials = 0;
  };

  static OutputSummary Combine(OutputSummary summary, std::span<const Partial> partials);

  std::vector<Share> shares_;
  StagingPool::Piece memory_;  // The partial results, then the tasks.
  size_t bytes_ = 0;
  ReductionStep step_;
};

}  // namespace shaderlog::agent
