// The daemon's end of a viewer's connection. Every method throws Disconnected once the viewer has gone.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "lib/record/analysis.h"
#include "lib/record/batch.h"
#include "lib/record/command.h"
#include "lib/record/run.h"
#include "proto/channel.h"

namespace shaderlog::daemon {

enum class TailControl { kSkip, kFinish };

class Viewer {
 public:
  explicit Viewer(Channel& channel) : channel_(channel) {}

  void SendRun(const Run& run);
  // Sends what was added or changed since `known`, if anything.
  void SendDefinitions(RunId run, const Definitions& definitions, const Definitions& known);
  // The run, then all its definitions, in at least one message.
  void Introduce(const Run& run, const Definitions& definitions);
  void SendRecords(RunId run, const Batch& batch, std::span<const uint64_t> positions);
  void SendCount(uint64_t count);
  void SendPosition(uint64_t position);
  void SendDispatches(RunId run, std::span<const Command> commands, std::span<const uint64_t> records);
  void SendUsage(RunId run, std::span<const uint64_t> commands_by_shader,
                 std::span<const uint64_t> records_by_site);
  void SendResults(std::span<const AnalysisResult> findings);
  void SendFileBytes(std::string_view bytes);
  void SendEnd();

  // Leaves out repeats, until ForgetNotices.
  void SendNotice(const Notice& notice);
  void ForgetNotices() { notices_.clear(); }
  bool has_sent_notices() const { return !notices_.empty(); }

  // Long work calls this, so that hanging up cancels it.
  void CheckStillThere() const;
  // Gives up as Channel::Receive does. Throws on any other request.
  std::optional<TailControl> ReceiveControl(Clock::time_point deadline, int wake = -1);

 private:
  void SendDefinitionList(RunId run, const DefinitionList& list);

  Channel& channel_;
  std::set<std::string> notices_;
};

}  // namespace shaderlog::daemon
