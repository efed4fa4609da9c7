#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "lib/record/shared_access_event.h"
#include "lib/spirv/pass.h"
#include "lib/spirv/probes/names.h"

namespace shaderlog::spirv {

// Emits the code that logs a compute shader's shared-access events, those of consecutive instructions in one
// packet.
//
// The events must not crowd out the program's records. So an invocation has a budget for each kind of event,
// and logs nothing if log memory is half full as it starts. The fences and atomics of a packet that is left
// out still reach the host, as the Sync bits of the next one.
class RaceLog {
 public:
  RaceLog(Editor& editor, Logger& logger, const Names& names, bool has_subgroup_barriers)
      : editor_(editor),
        logger_(logger),
        names_(names),
        has_subgroup_barriers_(has_subgroup_barriers),
        code_(editor) {}

  // Returns the builder for code that computes arguments. That code runs just before the packet is written.
  Builder& code() { return code_; }

  // These two are for the instruction being visited. `text` names it if it has no source line.
  void Add(SharedAccessEvent event, SourceLine source, std::string_view text, std::span<const Id> arguments);
  void AddSync(uint32_t bits) { sync_ |= bits; }
  // Call this for every instruction, before adding its accesses.
  void FlushBefore(Instruction instruction);

  void CountBarrier(Instruction barrier, bool of_workgroup);
  // Makes this the place of an invocation's end, unless it passes another such instruction later.
  void MarkExit(Instruction instruction, SourceLine source, std::string_view text);
  // Call this once, after the last instruction.
  void Finish();

 private:
  enum Budget : uint8_t { kBarriers, kWorkgroupAccesses, kBufferWrites, kBufferReads, kInputReads };
  static constexpr size_t kBudgets = 5;

  static Budget BudgetOf(const SharedAccessEvent& event);
  Site SiteOf(SharedAccessEvent event, SourceLine source, std::string_view text,
              std::span<const Id> arguments);
  uint32_t Declare(std::vector<Site> events);
  Id GeneratePacket();
  std::array<Id, 2> EmitBarrierCounts(Builder& code);
  Id EmitBudgets(FunctionBuilder& code, const DeviceMemory& slot);
  Id EmitLogWords(FunctionBuilder& code, const DeviceMemory& slot);
  Id ExitVariable();
  Id Counter(Id& variable);

  Editor& editor_;
  Logger& logger_;
  const Names& names_;
  const bool has_subgroup_barriers_;
  CompactPacketWriter* writer_ = nullptr;

  // The packet being gathered, and the Sync bits since its last event.
  Builder code_;
  std::vector<Site> events_;
  std::vector<Id> arguments_;
  uint32_t sync_ = 0;

  // Private variables, once they are needed.
  Id barriers_ = 0, subgroup_barriers_ = 0;
  Id unlogged_sync_ = 0;
  Id exit_key_ = 0;
  std::array<Id, kBudgets> budgets_{};  // 0 if that kind isn't wanted, and else 1 more than the records left.
};

}  // namespace shaderlog::spirv
