// Replays one invocation: walks its module along the blocks that the trace names, and takes each result from
// the trace. It computes nothing but addresses, so every value is the device's own.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "lib/debugger/memory.h"
#include "lib/debugger/trace.h"

namespace shaderlog::debugger {

using CallId = uint32_t;
using RoundId = uint32_t;  // 0 is outside all loops.

// One execution of an instruction.
struct Event {
  CodeIndex instruction = 0;
  uint32_t first_word = 0;  // Where its record's arguments start in the trace. They end at the next event's.
  // The place that it accesses, or that its result points to. For a phi, a parameter, or the result of a
  // call, it is the id of the value that it passes on.
  uint32_t link = 0;
  CallId call = 0;
  RoundId round = 0;
  // It stands for the start of a call, or of an inlined one, and belongs to the caller. It has no result.
  bool is_call = false;
};

// One activation of a function of the source. It may have been inlined. The entry point's is the first.
struct Call {
  CallId caller = 0;
  uint32_t depth = 0;
  Id inlined_at = 0;
  Moment entered = 0;  // The caller's event.
  Moment end = 0;      // The first moment at which it is over.
};

// One round of a loop.
struct Round {
  RoundId outer = 0;
  CodeIndex header = 0;
  uint32_t number = 0;  // From 1.
  Moment begin = 0;
};

// One execution of a source line, up to its end or to a call. It lasts until the next one begins.
struct Statement {
  Moment begin = 0;
  bool resumes = false;  // It is the rest of a line, after a call has returned.
  RoundId round = 0;     // Set if it starts a round of a loop.
};

struct PlacedMessage {
  Moment moment = 0;
  const Message* message = nullptr;
};

class Replay {
 public:
  enum class Ending : uint8_t {
    kReturned,
    kDiscarded,  // It ended in some other regular way.
    kCutShort,   // The trace stops before the invocation did, or has a gap here.
  };

  // Both must outlive it. Throws if the trace lacks its start.
  Replay(const ShaderCode& code, const Trace& trace);
  Replay(const Replay&) = delete;

  const ShaderCode& code() const { return code_; }
  const Trace& trace() const { return trace_; }
  const Memory& memory() const { return memory_; }
  const std::vector<Event>& events() const { return events_; }
  const std::vector<Call>& calls() const { return calls_; }
  const std::vector<Round>& rounds() const { return rounds_; }
  const std::vector<Statement>& statements() const { return statements_; }  // Never empty.
  const std::vector<PlacedMessage>& messages() const { return messages_; }  // In order.
  Ending ending() const { return ending_; }

  // The moments before the first line, and after the last.
  Moment start() const { return statements_.front().begin; }
  Moment end() const { return static_cast<Moment>(events_.size()); }

  const CodeInstruction& InstructionAt(Moment event) const { return code_[events_[event].instruction]; }
  // Returns which of its instruction's frames an event belongs to.
  size_t FrameIndexOf(Moment event) const;
  const CodeFrame& FrameOf(Moment event) const { return InstructionAt(event).frames[FrameIndexOf(event)]; }
  std::span<const uint32_t> WordsOf(Moment event) const;

  size_t StatementAt(Moment moment) const;
  Moment EndOf(size_t statement) const;
  CallId CallOf(size_t statement) const { return events_[statements_[statement].begin].call; }
  // Whether `outer` is that call, or one of its callers.
  bool IsWithin(CallId call, CallId outer) const;

  // Returns the events of an instruction, in order.
  std::span<const Moment> ExecutionsOf(CodeIndex instruction) const;
  // Returns the event that last gave the id its value.
  std::optional<Moment> DefinitionOf(Id id, Moment before) const;
  // Returns what a variable or a pointer points to at that moment, if that is known.
  std::optional<PlaceId> PlaceOf(Id pointer, Moment moment) const;
  // Returns the place that an OpCopyMemory read.
  PlaceId SourceOfCopy(Moment event) const { return copy_sources_.at(event); }

  bool HasBarrierBetween(Moment first, Moment last) const;
  size_t WorkgroupBarriersBefore(Moment moment) const;
  // Returns when it had passed that many, or the end if it never did.
  Moment MomentOfWorkgroupBarrier(size_t count) const;
  // Returns when it was at the same instruction as another invocation of its shader, in the same calls and
  // rounds.
  std::optional<Moment> MomentLike(const Replay& other, Moment moment) const;

 private:
  friend class Replayer;

  bool HasSameContext(const Event& own, const Replay& other, const Event& theirs) const;
  void PlaceFindings();

  const ShaderCode& code_;
  const Trace& trace_;
  Memory memory_;
  std::vector<Event> events_;
  std::vector<Call> calls_;
  std::vector<Round> rounds_;
  std::vector<Statement> statements_;
  std::vector<PlacedMessage> messages_;
  Ending ending_ = Ending::kCutShort;
  size_t words_used_ = 0;

  std::unordered_map<CodeIndex, std::vector<Moment>> executions_;
  std::unordered_map<Id, PlaceId> variables_;
  std::unordered_map<Moment, PlaceId> copy_sources_;
  std::vector<Moment> barriers_, workgroup_barriers_;
};

}  // namespace shaderlog::debugger
