// Words for threads, places and messages, which the debugger's fronts share. None of them is escaped.
#pragma once

#include <string>

#include "lib/debugger/frame.h"
#include "lib/debugger/recording.h"

namespace shaderlog::cli {

// Returns "thread 5" or "pixel 3,4". Where its command has several with that id, it adds ", fragment 2 of 4".
std::string NameOfThread(const debugger::Recording& recording, debugger::ThreadIndex thread);
// Returns "dispatch 0, thread 5: compute shader main".
std::string DescribeThread(const debugger::Recording& recording, debugger::ThreadIndex thread);

// Returns "blur.comp:14". Without lines, it is the function's name.
std::string PlaceOf(const debugger::Frame& frame);
// Returns the line's text without its indentation, if the module has it. Without lines, it is the
// instruction.
std::string CodeOf(const debugger::Frame& frame);
// Returns "shade(k = 2, light = {...})". `equals` goes between a name and its value.
std::string DescribeCall(const debugger::Frame& frame, std::string_view equals);

// Returns the message on one line, after its level if it is a finding: "error: out-of-bounds read of ...".
std::string DescribeMessage(const debugger::Message& message);

}  // namespace shaderlog::cli
