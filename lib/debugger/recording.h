#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "lib/debugger/replay.h"
#include "lib/record/run.h"

namespace shaderlog::debugger {

// An index into a Recording's traces.
using ThreadIndex = size_t;

// Some traced invocations of one run, with their shaders. A replay is made when it is first asked for. It
// isn't thread-safe.
class Recording {
 public:
  Recording(Run run, Definitions definitions) : run_(std::move(run)), definitions_(std::move(definitions)) {}
  Recording(const Recording&) = delete;

  // Throws if the module doesn't fit the shader's trace.
  void AddModule(ShaderId shader, const std::vector<uint32_t>& words);
  // Its shader's module must be added before it is replayed.
  Trace& AddTrace() { return traces_.emplace_back(); }
  // The traces so far are those that the user chose. Later ones are their neighbours, for `why` and for
  // comparison.
  void EndChosen() { chosen_ = traces_.size(); }
  void AddCaveat(std::string text) { caveats_.push_back(std::move(text)); }

  const Run& run() const { return run_; }
  const Definitions& definitions() const { return definitions_; }
  const std::map<ShaderId, ShaderCode>& shaders() const { return shaders_; }
  // What was left out, and why.
  const std::vector<std::string>& caveats() const { return caveats_; }
  size_t size() const { return traces_.size(); }
  size_t chosen() const { return chosen_; }
  const Trace& trace(ThreadIndex thread) const { return traces_[thread]; }
  std::deque<Trace>& traces() { return traces_; }

  // Throws if the trace lacks its start.
  const Replay& ReplayOf(ThreadIndex thread) const;
  // Frees a replay, so that nothing may refer to it any more.
  void Forget(ThreadIndex thread) { replays_.erase(thread); }
  // Returns the threads that ran the same shader in the same command, itself included, in the order of their
  // keys.
  std::vector<ThreadIndex> PeersOf(ThreadIndex thread) const;

  // Says how a thread's trace ends: "returned", "was discarded", or that it was cut short, with the likely
  // cause.
  std::string DescribeEnding(ThreadIndex thread) const;

 private:
  Run run_;
  Definitions definitions_;
  std::map<ShaderId, ShaderCode> shaders_;
  std::deque<Trace> traces_;
  size_t chosen_ = 0;
  std::vector<std::string> caveats_;
  mutable std::map<ThreadIndex, Replay> replays_;
};

}  // namespace shaderlog::debugger
