#include "agent/layer/outputs/summary_job.h"

#include <array>

#include "agent/layer/dispatch/extensions.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

namespace shaderlog::agent {
namespace {

// Past this many, the summaries of a buffer with a new name go without it.
constexpr size_t kMaxNamedSummarySites = 8192;

std::string ReasonFor(Omission omission) {
  switch (omission) {
    case Omission::kNotCompute:
      return "what draws and ray traces write, since only compute dispatches are followed";
    case Omission::kUnknownShader:
      return "what a shader writes that the layer couldn't read";
    case Omission::kExecutionSet:
      return "generated commands with an execution set, since only the GPU knows which shaders they run";
    case Omission::kTexels:
      return "storage images and texel buffers, since only storage buffers are read";
    case Omission::kAddresses:
      return "what is written by device address, since no descriptor says where that is";
    case Omission::kDescriptorBuffer:
      return "buffers that a descriptor buffer binds, since its descriptors are opaque; " +
             RemedyFor(VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME);
    case Omission::kDescriptorHeap:
      return "buffers that a descriptor heap binds, since its descriptors are opaque; " +
             RemedyFor(VK_EXT_DESCRIPTOR_HEAP_EXTENSION_NAME);
    case Omission::kLongArray:
      return fmt::format("the buffers of a descriptor array past its first {}", kMaxSummarisedElements);
    case Omission::kNoAddress:
      return "sparse buffers and those in tile memory, since parts of them may not be readable";
    case Omission::kHugeRange:
      return "ranges of 4 GiB or more; bind less at a time";
    case Omission::kOutOfStep:
      return "a command buffer that was pending twice, on two queues or with conditional rendering enabled, "
             "since its executions can't be told apart; wait for it before submitting it again";
    case Omission::kNoMemory:
      break;
  }
  return "dispatches for whose summaries the driver had no room; capture fewer, as with --dispatch";
}

// Returns the words of a command that starts this process again on the same driver.
std::vector<std::string> OwnCommandLine() {
  constexpr std::array kDriverVariables{"VK_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_LOADER_DRIVERS_SELECT",
                                        "VK_LOADER_DRIVERS_DISABLE", "MESA_VK_DEVICE_SELECT"};
  std::vector<std::string> words;
  for (const char* name : kDriverVariables) {
    if (const std::optional<std::string> value = GetEnv(name))
      words.push_back(fmt::format("{}={}", name, *value));
  }
  if (!words.empty()) words.insert(words.begin(), "env");
  std::string arguments = ReadFile("/proc/self/cmdline", kMaxTextBytes);
  if (arguments.ends_with('\0')) arguments.pop_back();
  for (const std::string_view argument : Split(arguments, '\0')) words.emplace_back(argument);
  return words;
}

}  // namespace

SiteId SummarySites::For(ShaderId shader, OutputSummary summary) {
  const auto key = [&] {
    return std::tuple(shader, summary.type.kind, summary.type.bits, summary.buffer.name);
  };
  if (summaries_.size() >= kMaxNamedSummarySites && !summaries_.contains(key())) summary.buffer.name.clear();
  SiteId& site = summaries_[key()];
  if (site == SiteId()) site = Define(shader, summary.MakeSite());
  return site;
}

SiteId SummarySites::For(ShaderId shader, Omission omission) {
  SiteId& site = omissions_[{shader, omission}];
  if (site != SiteId()) return site;
  const std::string reason = ReasonFor(omission);
  capture_.notices().Add("outputs", "--outputs leaves out " + reason);
  site = Define(shader, MakeOmissionSite(reason));
  return site;
}

SiteId SummarySites::Define(ShaderId shader, Site site) {
  if (std::exchange(owes_command_line_, false)) {
    try {
      if (std::optional<Site> command_line = MakeCommandLineSite(OwnCommandLine())) {
        command_line->shader = shader;
        capture_.shaders().DefineSite(std::move(*command_line));
      }
    } catch (const Error&) {
      // It is too long, or there is no /proc. Suggested commands then say PROGRAM.
    }
  }
  site.shader = shader;
  return capture_.shaders().DefineSite(std::move(site));
}

void SummaryJob::Read(Capture& /*capture*/, BufferLog& log) const {
  for (const Item& item : items) {
    if (item.entry) item.entry->is_finished = true;
  }
  // The capture filter has chosen the commands. Its other terms are about what shaders log.
  log.Send(Filter(), {}, [&](MessageBatcher& out) {
    for (const Item& item : items) {
      if (!item.is_wanted) continue;
      const ShaderId shader = item.shader ? *item.shader : log.AnyShader(Stage::kHost);
      out.From({.shader = shader, .origin = item.origin});
      if (item.queue && item.queue->is_out_of_step()) {
        out.Add(sites.For(shader, Omission::kOutOfStep), std::nullopt, {});
      } else if (item.entry && item.entry->was_taken()) {
        for (const OutputSummary& summary : item.entry->reduction.Results())
          out.Add(sites.For(shader, summary), std::nullopt, summary.Words());
      }
      for (const Omission omission : item.omissions) out.Add(sites.For(shader, omission), std::nullopt, {});
    }
    return BufferLoss();
  });
}

}  // namespace shaderlog::agent
