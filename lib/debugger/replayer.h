#pragma once

#include <unordered_map>
#include <vector>

#include "lib/debugger/replay.h"

namespace shaderlog::debugger {

// Fills in a Replay, in one pass over its trace.
class Replayer {
 public:
  explicit Replayer(Replay& replay);
  void Run();

 private:
  // A call that is under way.
  struct Activation {
    CallId call = 0;
    uint32_t statement = 0;  // The one that it is in.
    CodeIndex header = 0;    // The last loop that started a round within that statement.
    RoundId outer_round = 0;
  };

  // Each of these returns false once the replay has ended.
  bool Execute(CodeIndex index);
  bool EnterFunction(Id function, std::span<const Id> arguments);
  bool EnterBlock(Id previous);
  bool Branch(CodeIndex terminator);
  bool Return(CodeIndex terminator);
  // Adds an event, and takes its records. `passed_on` is for a phi, a parameter or a call's result.
  bool AddEvent(CodeIndex index, Id passed_on = 0);

  const ShaderCode::StepSite* NextStep() const;
  void AddCallEvent(CodeIndex index);
  void BeginCall(Id inlined_at);
  void EndCall();
  void FollowInlining(CodeIndex index);
  void FollowStatement(uint32_t statement);
  void FollowLoops(CodeIndex label);
  void PlacePrintf(const CodeInstruction& code);

  PlaceId PointerOf(Id id);
  PlaceId NewRoot(Id pointer, std::optional<PlaceId> holder = {});
  PlaceId ComputePointer(const CodeInstruction& code, Id passed_on);
  uint32_t IndexOf(Id id) const;
  void AddAccesses(const CodeInstruction& code);

  Moment now() const { return replay_.end(); }

  Replay& replay_;
  const ShaderCode& code_;
  const Trace& trace_;
  size_t next_step_ = 0, next_message_ = 0;
  CodeIndex next_instruction_ = 0;
  Id block_ = 0, previous_block_ = 0;
  std::vector<Activation> stack_;
  RoundId round_ = 0;
  bool starts_round_ = false;  // No statement has run in this round yet.
  std::unordered_map<Id, PlaceId> pointers_;
  std::unordered_map<PlaceId, PlaceId> stored_pointers_;  // By where they are stored.
};

}  // namespace shaderlog::debugger
