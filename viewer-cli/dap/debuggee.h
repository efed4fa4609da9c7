#pragma once

#include <memory>
#include <optional>
#include <string>

#include "viewer-cli/dap/breakpoints.h"
#include "viewer-cli/dap/configuration.h"
#include "viewer-cli/dap/variable_tree.h"
#include "viewer-cli/debugger/open.h"

namespace shaderlog::cli::dap {

// A recording, as the stopped program that an editor expects. A thread's id is its index plus one. One thread
// is current, and the others are shown at its place. The editor and the breakpoints must outlive it.
class Debuggee {
 public:
  Debuggee(Opened opened, const Configuration& configuration, Editor& editor, Breakpoints& breakpoints);
  Debuggee(const Debuggee&) = delete;

  // Runs to the first stop.
  void Start();
  // Makes the next `continue` at the end look for a stop again.
  void NoteNewBreakpoints() { is_exhausted_ = false; }

  // Each takes a request's arguments, and returns its response's body.
  Json Move(const Arguments& arguments, debugger::Motion motion, debugger::Direction direction);
  Json Pause(const Arguments& arguments);
  Json Threads(const Arguments& arguments);
  Json StackTrace(const Arguments& arguments);
  Json Scopes(const Arguments& arguments);
  Json Variables(const Arguments& arguments) { return variables_.List(arguments); }
  Json Evaluate(const Arguments& arguments);
  Json Source(const Arguments& arguments);
  Json Disassemble(const Arguments& arguments);
  Json ExceptionInfo(const Arguments& arguments);
  Json DataBreakpointInfo(const Arguments& arguments);

 private:
  debugger::ThreadIndex ThreadOf(const Arguments& arguments) const;
  StackLevel LevelOf(const Arguments& arguments);

  void Travel(debugger::Motion motion, debugger::Direction direction);
  debugger::Stop Continue();
  void Report(debugger::Stop stop);
  void ReportStop(std::string_view reason, const std::string& description = {}, Json body = {});
  // Returns nothing unless the line is one of the debug console's commands.
  std::optional<std::string> RunCommand(const StackLevel& where, std::string_view line);

  const Opened opened_;
  const debugger::Recording& recording_;
  const bool stops_on_entry_;
  Editor& editor_;
  Breakpoints& breakpoints_;
  debugger::Session session_;
  const Disassembly disassembly_;
  Sources sources_;
  ShaderOutput output_;

  debugger::Stop stop_;
  bool is_exhausted_ = false;  // It is at the end, and no later thread has a stop.
  Handles<StackLevel> frames_{"frame"};
  VariableTree variables_;
};

}  // namespace shaderlog::cli::dap
