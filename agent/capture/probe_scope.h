#pragma once

#include <map>
#include <memory>
#include <utility>

#include "agent/capture/notices.h"
#include "agent/capture/shader_registry.h"
#include "agent/capture/submit_tracker.h"
#include "agent/capture/traced_frame.h"
#include "lib/packet/packet.h"
#include "lib/record/command.h"

namespace shaderlog::agent {

// Decides which commands are traced, and which are checked for races. If that covers less than the capture
// filter does, it adds a notice. For one submit at a time.
class ProbeScope {
 public:
  ProbeScope(Notices& notices, const ShaderRegistry& shaders, const TracedFrame& traced_frame)
      : notices_(notices), shaders_(shaders), traced_frame_(traced_frame) {}

  // Returns the Slot flags that turn probes on, for a command that passes the filter of its submit.
  uint32_t FlagsFor(const Command& command, CommandTag tag, const Slot* slot, const TrackedSubmit& submit);

 private:
  // A recording that runs twice in a submit has one slot for both times.
  using Use = std::pair<uint64_t, const Slot*>;

  void ExplainScope();
  uint32_t TraceFlagsFor(const Command& command, const Slot* slot);
  uint32_t RaceFlagsFor(const Command& command, CommandTag tag);
  uint32_t BufferRaceFlagsFor(const Command& command, ShaderId shader, const RacedMemory& memory);

  Notices& notices_;
  const ShaderRegistry& shaders_;
  const TracedFrame& traced_frame_;
  std::shared_ptr<const Filter> filter_;
  Probes probes_;                       // They change only with the filter.
  std::map<ShaderId, Use> first_uses_;  // Under that filter.
  // How many dispatches have come under that filter, by shader and by whether their buffers overlap.
  std::map<std::pair<ShaderId, bool>, uint64_t> dispatches_;
  // These spare each later command a notice's cost.
  bool has_left_untraced_ = false, has_left_unraced_ = false, has_left_buffers_unraced_ = false;
};

}  // namespace shaderlog::agent
