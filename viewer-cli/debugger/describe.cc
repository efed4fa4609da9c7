#include "viewer-cli/debugger/describe.h"

#include "viewer-cli/render/analysis_results.h"

namespace shaderlog::cli {

using debugger::Frame;
using debugger::Recording;
using debugger::ThreadIndex;

std::string NameOfThread(const Recording& recording, ThreadIndex thread) {
  const debugger::Trace& trace = recording.trace(thread);
  const std::string described = Describe(trace.invocation, true);
  std::string name = described.substr(std::min(described.find(", "), described.size() - 2) + 2);
  // The traces of one key are loaded one after another.
  const auto is_alike = [&](ThreadIndex other) {
    return other < recording.size() && recording.trace(other).invocation == trace.invocation &&
           recording.trace(other).shader == trace.shader;
  };
  ThreadIndex first = thread, end = thread + 1;
  while (is_alike(first - 1)) --first;
  while (is_alike(end)) ++end;
  if (end - first == 1) return name;
  return fmt::format("{}, {} {} of {}", name, trace.invocation.stage == Stage::kFragment ? "fragment" : "run",
                     thread - first + 1, end - first);
}

std::string DescribeThread(const Recording& recording, ThreadIndex thread) {
  const debugger::Trace& trace = recording.trace(thread);
  const Shader& shader = recording.definitions().shader(trace.shader);
  return fmt::format("dispatch {}, {}: {} shader {}",
                     trace.invocation.dispatch ? std::to_string(*trace.invocation.dispatch) : "?",
                     NameOfThread(recording, thread), kStageNames[shader.stage], shader.entry);
}

std::string PlaceOf(const Frame& frame) {
  return frame.line() == 0 ? frame.FunctionName()
                           : fmt::format("{}:{}", FileName(frame.file()), frame.line());
}

std::string CodeOf(const Frame& frame) {
  const debugger::ShaderCode& code = frame.replay().code();
  if (frame.line() == 0) return code.Disassemble(frame.instruction());
  return code.map().text().At({std::string(frame.file()), frame.line()});
}

std::string DescribeCall(const Frame& frame, std::string_view equals) {
  constexpr size_t kShownScalars = 8;
  std::vector<std::string> arguments;
  for (const debugger::Value& parameter : frame.Parameters())
    arguments.push_back(fmt::format("{}{}{}", parameter.name(), equals, parameter.Text(kShownScalars)));
  return fmt::format("{}({})", frame.FunctionName(), Join(arguments, ", "));
}

std::string DescribeMessage(const debugger::Message& message) {
  const std::string text(Trim(message.Text()));
  return message.site->check() ? fmt::format("{}: {}", kLevelNames[message.site->level], text) : text;
}

}  // namespace shaderlog::cli
