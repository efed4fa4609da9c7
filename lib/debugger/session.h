#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/debugger/evaluation.h"
#include "lib/debugger/recording.h"

namespace shaderlog::debugger {

enum class Direction : uint8_t { kForward, kBackward };

enum class Motion : uint8_t {
  kContinue,
  kNext,         // To the start of a line, over calls.
  kStep,         // To the start of a line, into calls.
  kUntil,        // As kNext, but past the rest of a loop's rounds: to a later line, or out of the function.
  kFinish,       // Out of the function: to just after its call, or back to just before it.
  kInstruction,  // By one recorded instruction.
};

// A breakpoint, or a watchpoint.
struct Breakpoint {
  int number = 0;
  std::string place;  // As typed. For a watchpoint, its expression.
  std::string condition;
  bool is_watchpoint = false;
  bool is_temporary = false;  // Its first hit deletes it.
  // Where a breakpoint is. That is a later line than was asked for if that one has no code. They are empty
  // for a function or an instruction.
  std::string file;
  uint32_t line = 0;
  // If set, this is called in place of stopping.
  std::function<void(const Frame&)> log;
  size_t hits = 0;
};

// Why a move has ended.
struct Stop {
  enum class Reason : uint8_t { kArrived, kBreakpoint, kWatchpoint, kMessage, kStart, kEnd };

  Reason reason = Reason::kArrived;
  int breakpoint = 0;
  std::string problem;                 // Why the breakpoint's condition has no value here.
  std::string old_value, new_value;    // A watchpoint's, in the direction of the move.
  const Message* message = nullptr;    // The finding or the panic.
  std::optional<Value> returned;       // After kFinish.
  std::vector<const Message*> passed;  // What the shader logged on the way forward.
};

// A position in a recording, with the ways to move it that a debugger has. The recording must outlive it.
class Session {
 public:
  // Starts before the thread's first line.
  explicit Session(const Recording& recording, ThreadIndex thread = 0);

  const Recording& recording() const { return recording_; }
  ThreadIndex thread() const { return thread_; }
  const Replay& replay() const { return recording_.ReplayOf(thread_); }
  Moment moment() const { return moment_; }
  Frame frame() const { return Frame::At(replay(), moment_); }

  // Whether it is before the first line, or after the last.
  bool is_at_an_end() const { return is_before_start_ || moment_ == replay().end(); }

  void GoTo(ThreadIndex thread, Moment moment);
  // Returns where another thread is at this same instruction, call and round, if it ever gets there.
  std::optional<Moment> MomentIn(ThreadIndex other) const;
  // Goes to that place in the other thread. If there is none, it goes to the thread's start and returns
  // false.
  bool SelectThread(ThreadIndex other);

  // Breakpoints and watchpoints end any motion but kInstruction. At either end of a thread, kContinue
  // forwards goes on to the later chosen threads if it would otherwise stop nowhere, and one of them has a
  // stop.
  Stop Move(Motion motion, Direction direction);

  // The place is FILE:LINE, a line of the current file, a function, or a result id such as "%148". Both throw
  // an Error that says why they can't. Their result lasts until it is deleted.
  Breakpoint& AddBreakpoint(std::string_view place, std::string_view condition = {});
  Breakpoint& AddWatchpoint(std::string_view expression, std::string_view condition = {});
  // Returns false if there is no such number.
  bool Delete(int number) { return traps_.erase(number) != 0; }
  std::vector<Breakpoint> Breakpoints() const;

  bool stops_at_findings = true;
  bool stops_at_panics = true;

 private:
  // A breakpoint, with what it takes to test it.
  struct Trap {
    Breakpoint breakpoint;
    std::optional<Expression> condition;
    std::set<std::pair<const ShaderCode*, uint32_t>> statements;
    std::string function;

    std::optional<Expression> watched;
    // The variable that the watched name stands for, once that is known. Another of its name may shadow it.
    std::optional<spirv::Variable> variable;
    std::optional<std::string> last_value;
  };

  Trap NewTrap(std::string_view place, std::string_view condition) const;
  Breakpoint& Keep(Trap trap);
  void Resolve(Trap& trap) const;
  void ResolveLine(Trap& trap, std::string_view file, uint32_t line) const;

  Stop MoveWithinThread(Motion motion, Direction direction);
  Stop MoveByInstruction(Direction direction);
  std::optional<Stop> FindStopInLaterThreads();
  std::optional<Stop> Test(size_t statement, Direction direction);
  bool IsAt(const Trap& trap, size_t statement) const;
  bool Triggers(Trap& trap, const Frame& frame, Stop& stop);
  std::optional<std::string> ReadWatched(Trap& trap, const Frame& frame) const;
  bool HasChanged(Trap& trap, size_t statement, Direction direction, Stop& stop);
  const PlacedMessage* NextStoppingMessage(Direction direction) const;

  const Recording& recording_;
  ThreadIndex thread_;
  Moment moment_;
  bool is_before_start_ = true;  // A breakpoint on the first line is still ahead.
  std::map<int, Trap> traps_;
  int next_number_ = 1;
};

}  // namespace shaderlog::debugger
