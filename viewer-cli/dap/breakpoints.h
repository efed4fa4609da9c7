#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/debugger/session.h"
#include "viewer-cli/dap/shader_output.h"

namespace shaderlog::cli::dap {

// The breakpoints that the editor wants. Those that come before there is a trace are pending until then.
class Breakpoints {
 public:
  // What they are set in. It must last as long as they are used.
  struct Target {
    debugger::Session& session;
    Sources& sources;
    ShaderOutput& output;
  };

  // One of them, as a `stopped` event names it.
  struct Hit {
    int id = 0;
    std::string_view reason;
  };

  explicit Breakpoints(Editor& editor) : editor_(editor) {}

  // Returns the capability `exceptionBreakpointFilters`.
  static Json ExceptionFilters();

  // Each takes a request's arguments, and returns its response's body.
  Json SetInSource(const Arguments& arguments);
  Json SetOnFunctions(const Arguments& arguments);
  Json SetOnData(const Arguments& arguments);
  Json SetOnExceptions(const Arguments& arguments);

  // Sets the pending ones, and tells the editor how each has fared.
  void Bind(const Target& target);
  // Takes the session's number for a breakpoint.
  Hit HitOf(int number) const;

 private:
  enum class Kind : uint8_t { kLine, kFunction, kData };

  struct Entry {
    int id = 0;
    Kind kind = Kind::kLine;
    Json source, wanted;       // As the editor sent them.
    std::vector<int> numbers;  // The session's.
  };

  Json Replace(Kind kind, const Json& source, const std::vector<Arguments>& wanted);
  Json Set(Entry& entry);
  // Returns the line that it is on, or 0.
  uint32_t Add(Entry& entry, const Target& target);
  void ApplyExceptionFilters();

  Editor& editor_;
  std::optional<Target> target_;
  std::map<std::pair<Kind, std::string>, std::vector<Entry>> groups_;  // A request replaces one group.
  bool stops_at_findings_ = true, stops_at_panics_ = true;
  int last_id_ = 0;
};

}  // namespace shaderlog::cli::dap
