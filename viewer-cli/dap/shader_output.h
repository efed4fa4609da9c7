#pragma once

#include <string>

#include "lib/debugger/session.h"
#include "viewer-cli/dap/sources.h"

namespace shaderlog::cli::dap {

// Prints the printfs and the logpoints that a move passes, in their order. The arguments must outlive it.
class ShaderOutput {
 public:
  ShaderOutput(const debugger::Session& session, Sources& sources, Editor& editor)
      : session_(session), sources_(sources), editor_(editor) {}

  void BeginMove();
  // Prints a line for the place that the session is passing.
  void Log(const std::string& text);
  void EndMove(const debugger::Stop& stop);

 private:
  void PrintUpTo(debugger::ThreadIndex thread, debugger::Moment moment);
  void Print(debugger::Moment moment, std::string_view text);

  const debugger::Session& session_;
  Sources& sources_;
  Editor& editor_;
  // How far the printfs are printed.
  debugger::ThreadIndex thread_ = 0;
  debugger::Moment moment_ = 0;
  size_t lines_ = 0;
};

}  // namespace shaderlog::cli::dap
