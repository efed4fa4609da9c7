#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/debugger/session.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

// Carries out the commands of `shaderlog debug`. docs/debugger.md lists them. The arguments must outlive it.
class Interpreter {
 public:
  Interpreter(debugger::Session& session, Output& out) : session_(session), out_(out) {}

  // Prints the thread and the line that the session is at, after the message that it is there for, if any.
  void Introduce(const debugger::Message* message);
  // Throws an Error that says what is wrong with the command.
  void Execute(std::string_view line);
  bool has_quit() const { return has_quit_; }
  // Whether an empty line should repeat that one, as it does for gdb's steps.
  static bool Repeats(std::string_view line);
  std::vector<std::string> Complete(std::string_view start, std::string_view word) const;

 private:
  static constexpr std::array<std::string_view, 6> kInfoTopics{"args",    "breakpoints", "frame",
                                                               "globals", "locals",      "threads"};

  struct Command {
    std::string_view name, alias, syntax, help;
    void (*execute)(Interpreter&, std::string_view arguments);
  };

  static std::span<const Command> Commands();
  // A command may be cut short, as long as only one fits.
  static const Command& FindCommand(std::string_view name);

  // These move, and set where to stop. They are in interpreter_moving.cc. `goal` is a breakpoint that the
  // user didn't ask for.
  void Move(debugger::Motion motion, debugger::Direction direction, std::string_view count, int goal = 0);
  void Until(std::string_view place);
  void Restart(std::string_view arguments);
  void Break(std::string_view arguments, bool is_temporary);
  void Watch(std::string_view arguments);
  void Delete(std::string_view arguments);
  void Thread(std::string_view arguments);
  void ListBreakpoints();
  void PrintStop(const debugger::Stop& stop);
  debugger::ThreadIndex FindThread(std::string_view name) const;

  // These show the state. They are in interpreter_showing.cc.
  void Print(std::string_view arguments);
  void Display(std::string_view arguments);
  void Undisplay(std::string_view arguments);
  void PrintDisplay(int number);
  void Why(std::string_view expression);
  void Lanes(std::string_view expression);
  void Info(std::string_view topic);
  void Backtrace(std::string_view arguments);
  void SelectFrame(size_t level);
  void List(std::string_view arguments);
  void Disassemble(std::string_view arguments);
  void ListThreads();
  void PrintPosition(bool names_function);

  void Help(std::string_view name);
  void PrintLine(std::string_view text, std::string_view colour = {});
  debugger::Frame frame() const { return session_.frame().Stack().at(level_); }

  debugger::Session& session_;
  Output& out_;
  size_t level_ = 0;                     // Of the selected frame.
  std::optional<uint32_t> next_listed_;  // Where a bare `list` goes on.
  std::map<int, std::string> displays_;  // What `print` is given at each stop.
  int next_display_ = 1;
  bool has_quit_ = false;
};

}  // namespace shaderlog::cli
