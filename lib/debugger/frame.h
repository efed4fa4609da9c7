#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/debugger/value.h"

namespace shaderlog::debugger {

// One level of the call stack at one moment. The replay must outlive it.
class Frame {
 public:
  // Returns the innermost frame. At the replay's end, it is just after the last instruction.
  static Frame At(const Replay& replay, Moment moment);
  // Returns the frame of a statement, once that has run.
  static Frame After(const Replay& replay, size_t statement);
  std::optional<Frame> Caller() const;
  // Returns this frame, and then its callers.
  std::vector<Frame> Stack() const;

  const Replay& replay() const { return *replay_; }
  Moment moment() const { return now_; }
  CallId call() const { return replay_->events()[event_].call; }
  CodeIndex instruction() const { return replay_->events()[event_].instruction; }
  std::string FunctionName() const;
  bool is_inlined() const { return replay_->calls()[call()].inlined_at != 0; }
  // They are empty and 0 where the module has no line.
  std::string_view file() const { return replay_->FrameOf(event_).position.file; }
  uint32_t line() const { return replay_->FrameOf(event_).position.line; }

  // Returns everything that is in scope: parameters in their order, then other locals by name, and then
  // globals.
  std::vector<Value> Variables() const;
  std::vector<Value> Parameters() const;
  // Takes a variable's name, or a result id such as "%148". Returns nothing if no such thing is in scope.
  std::optional<Value> Find(std::string_view name) const;
  const std::vector<spirv::Variable>& scope() const;

 private:
  Frame(const Replay& replay, Moment now, Moment event, bool is_after)
      : replay_(&replay), now_(now), event_(event), is_after_(is_after) {}

  spirv::ProgramPoint point() const;
  Value ValueOf(const spirv::Variable& variable) const;
  std::optional<Value> FindResult(std::string_view name) const;

  const Replay* replay_;
  Moment now_;
  Moment event_;  // The one that gives its place in the code.
  bool is_after_;
};

}  // namespace shaderlog::debugger
