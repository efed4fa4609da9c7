#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "agent/layer/outputs/step_queue.h"
#include "agent/layer/submit/readback_reader.h"

namespace shaderlog::agent {

// Why something that a command may have written has no summary.
enum class Omission : uint8_t {
  kNotCompute,
  kUnknownShader,
  kExecutionSet,
  kTexels,
  kAddresses,
  kDescriptorBuffer,
  kDescriptorHeap,
  kLongArray,
  kNoAddress,
  kHugeRange,
  kOutOfStep,
  kNoMemory,
};

// The most buffers of one binding that are summarised.
constexpr uint32_t kMaxSummarisedElements = 64;

// Defines each site of a run's summaries when it is first needed. For one thread at a time.
class SummarySites {
 public:
  // With `keeps_command_line`, the first site comes with one that holds the program's command line.
  SummarySites(Capture& capture, bool keeps_command_line)
      : capture_(capture), owes_command_line_(keeps_command_line) {}

  SiteId For(ShaderId shader, OutputSummary summary);
  // The first for each reason adds a notice too.
  SiteId For(ShaderId shader, Omission omission);

 private:
  SiteId Define(ShaderId shader, Site site);

  Capture& capture_;
  bool owes_command_line_;
  std::map<std::tuple<ShaderId, ScalarKind, uint8_t, std::string>, SiteId> summaries_;
  std::map<std::pair<ShaderId, Omission>, SiteId> omissions_;
};

// The summaries of one submit.
struct SummaryJob : Readback {
  // One of its commands.
  struct Item {
    Origin origin;
    std::optional<ShaderId> shader;
    bool is_wanted = false;  // It passes the capture filter.
    std::set<Omission> omissions;
    std::shared_ptr<StepQueue> queue;  // Null if nothing was recorded after the command.
    std::shared_ptr<StepQueue::Entry> entry;
  };

  explicit SummaryJob(SummarySites& run_sites) : sites(run_sites) {}

  size_t bytes() const override { return reduction_bytes; }
  void Read(Capture& capture, BufferLog& log) const override;

  SummarySites& sites;
  std::vector<Item> items;
  size_t reduction_bytes = 0;
  // What the reductions read.
  std::set<VkBuffer> buffers;
  std::set<VkDeviceMemory> memories;
};

}  // namespace shaderlog::agent
