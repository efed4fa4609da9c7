#include "viewer-cli/debugger/interpreter.h"

#include <algorithm>

#include "lib/base/spelling.h"
#include "lib/filter/names.h"
#include "viewer-cli/debugger/arguments.h"
#include "viewer-cli/debugger/describe.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {

using debugger::Direction;
using debugger::Frame;
using debugger::Motion;
using debugger::Value;

std::span<const Interpreter::Command> Interpreter::Commands() {
  using Arguments = std::string_view;
  using enum Motion;
  using enum Direction;
  static const auto commands = std::to_array<Command>({
      {"next", "n", "[N]", "Run to the next line, over calls",
       [](Interpreter& it, Arguments n) { it.Move(kNext, kForward, n); }},
      {"step", "s", "[N]", "Run to the next line, into calls",
       [](Interpreter& it, Arguments n) { it.Move(kStep, kForward, n); }},
      {"stepi", "si", "[N]", "Run one instruction",
       [](Interpreter& it, Arguments n) { it.Move(kInstruction, kForward, n); }},
      {"finish", "fin", "", "Run until this function has returned",
       [](Interpreter& it, Arguments n) { it.Move(kFinish, kForward, n); }},
      {"until", "u", "[PLACE]", "Run to a later line, or to that place, within this call",
       [](Interpreter& it, Arguments rest) { it.Until(rest); }},
      {"continue", "c", "[N]", "Run to a breakpoint, a watchpoint, a finding or a panic",
       [](Interpreter& it, Arguments n) { it.Move(kContinue, kForward, n); }},
      {"reverse-next", "rn", "[N]", "Go back a line, over calls",
       [](Interpreter& it, Arguments n) { it.Move(kNext, kBackward, n); }},
      {"reverse-step", "rs", "[N]", "Go back a line, into calls",
       [](Interpreter& it, Arguments n) { it.Move(kStep, kBackward, n); }},
      {"reverse-stepi", "rsi", "[N]", "Go back one instruction",
       [](Interpreter& it, Arguments n) { it.Move(kInstruction, kBackward, n); }},
      {"reverse-finish", "rf", "", "Go back to the call of this function",
       [](Interpreter& it, Arguments n) { it.Move(kFinish, kBackward, n); }},
      {"reverse-continue", "rc", "[N]", "Go back to the last stop",
       [](Interpreter& it, Arguments n) { it.Move(kContinue, kBackward, n); }},
      {"run", "r", "", "Continue from the thread's start",
       [](Interpreter& it, Arguments rest) { it.Restart(rest); }},
      {"break", "b", "PLACE [if CONDITION]", "Stop before FILE:LINE, LINE, a function or %ID",
       [](Interpreter& it, Arguments rest) { it.Break(rest, false); }},
      {"tbreak", "tb", "PLACE [if CONDITION]", "Stop there once",
       [](Interpreter& it, Arguments rest) { it.Break(rest, true); }},
      {"watch", "", "EXPR [if CONDITION]", "Stop where a value changes",
       [](Interpreter& it, Arguments rest) { it.Watch(rest); }},
      {"delete", "d", "[N]...", "Delete these breakpoints, or all",
       [](Interpreter& it, Arguments rest) { it.Delete(rest); }},
      {"print", "p", "[/x] EXPR", "Show a variable, a part of one, or an expression",
       [](Interpreter& it, Arguments rest) { it.Print(rest); }},
      {"display", "", "[[/x] EXPR]", "Show a value at every stop",
       [](Interpreter& it, Arguments rest) { it.Display(rest); }},
      {"undisplay", "", "[N]", "Stop showing that value, or all",
       [](Interpreter& it, Arguments rest) { it.Undisplay(rest); }},
      {"why", "", "EXPR", "Follow a value back to where it came from",
       [](Interpreter& it, Arguments rest) { it.Why(rest); }},
      {"lanes", "", "EXPR", "Show a value in every traced thread, at this same place",
       [](Interpreter& it, Arguments rest) { it.Lanes(rest); }},
      {"info", "i", "TOPIC", "List the locals, args, globals, frame, breakpoints or threads",
       [](Interpreter& it, Arguments rest) { it.Info(rest); }},
      {"backtrace", "bt", "", "Show the call stack",
       [](Interpreter& it, Arguments rest) { it.Backtrace(rest); }},
      {"frame", "f", "[N]", "Look from that frame of the stack",
       [](Interpreter& it, Arguments n) { it.SelectFrame(n.empty() ? it.level_ : ParseNumber(n)); }},
      {"up", "", "[N]", "Look from the caller",
       [](Interpreter& it, Arguments n) { it.SelectFrame(it.level_ + CountIn(n)); }},
      {"down", "", "[N]", "Look from the callee",
       [](Interpreter& it, Arguments n) { it.SelectFrame(it.level_ - std::min(it.level_, CountIn(n))); }},
      {"list", "l", "[[FILE:]LINE]", "Show the source",
       [](Interpreter& it, Arguments rest) { it.List(rest); }},
      {"disassemble", "", "", "Show the instructions around this one",
       [](Interpreter& it, Arguments rest) { it.Disassemble(rest); }},
      {"thread", "t", "[N|X,Y|#N]", "Go to this place in another thread, pixel, or entry of 'info threads'",
       [](Interpreter& it, Arguments rest) { it.Thread(rest); }},
      {"help", "h", "[COMMAND]", "List the commands", [](Interpreter& it, Arguments rest) { it.Help(rest); }},
      {"quit", "q", "", "Leave", [](Interpreter& it, Arguments) { it.has_quit_ = true; }},
  });
  return commands;
}

const Interpreter::Command& Interpreter::FindCommand(std::string_view name) {
  if (name == "where") name = "backtrace";
  if (name == "exit") name = "quit";
  std::vector<std::string> all, fitting;
  const Command* found = nullptr;
  for (const Command& command : Commands()) {
    if (name == command.name || name == command.alias) return command;
    all.emplace_back(command.name);
    if (!command.name.starts_with(name)) continue;
    fitting.emplace_back(command.name);
    found = &command;
  }
  if (fitting.size() == 1) return *found;
  if (!fitting.empty()) Fail("'{}' could be {}", name, QuotedNames(fitting, " or "));
  constexpr size_t kMaxNameBytes = 64;
  name = name.substr(0, kMaxNameBytes);
  Fail("'{}' isn't a command; {}", name, SpellingHint(name, all, "'help' lists them"));
}

void Interpreter::Introduce(const debugger::Message* message) {
  PrintLine(DescribeThread(session_.recording(), session_.thread()), kBold);
  if (session_.replay().ending() == debugger::Replay::Ending::kCutShort) {
    PrintLine(fmt::format("its trace is cut short, at {}",
                          PlaceOf(Frame::At(session_.replay(), session_.replay().end()))),
              kYellow);
  }
  if (message != nullptr) PrintLine(DescribeMessage(*message), ColourOf(message->site->level));
  PrintPosition(true);
}

void Interpreter::Execute(std::string_view line) {
  line = Trim(line);
  if (line.empty() || line.starts_with('#')) return;
  // A format needs no space before it, as in `p/x`.
  const std::string_view name = line.substr(0, line.find_first_of(" \t/", 1));
  FindCommand(name).execute(*this, Trim(line.substr(name.size())));
}

bool Interpreter::Repeats(std::string_view line) {
  const std::string_view name = SplitOffWord(line).first;
  return !name.empty() && std::ranges::any_of(Commands(), [&](const Command& command) {
    return (name == command.name || name == command.alias) &&
           (command.syntax == "[N]" || command.name == "list");
  });
}

std::vector<std::string> Interpreter::Complete(std::string_view start, std::string_view word) const {
  std::vector<std::string> words;
  const std::string_view command = SplitOffWord(start).first;
  if (command.empty() || command == "help") {
    for (const Command& known : Commands()) words.push_back(std::string(known.name) + ' ');
  } else if (command == "info" || command == "i") {
    words.assign(kInfoTopics.begin(), kInfoTopics.end());
  } else if ((command == "break" || command == "b" || command == "tbreak" || command == "until" ||
              command == "list") &&
             SplitOffWord(start).second.empty()) {
    for (const auto& [file, lines] : session_.replay().code().map().text().files())
      words.push_back(std::string(FileName(file)) + ':');
  } else if (const size_t dot = word.rfind('.'); dot == std::string_view::npos) {
    std::ranges::transform(frame().scope(), std::back_inserter(words), &spirv::Variable::name);
  } else {
    try {
      const Value whole = Evaluate(frame(), word.substr(0, dot));
      for (const uint32_t index : whole.Indices()) words.push_back(whole.At(index).name());
    } catch (const Error&) {
      // What is typed so far names nothing.
    }
  }
  return words;
}

void Interpreter::Help(std::string_view name) {
  for (const Command& command : name.empty() ? Commands() : std::span(&FindCommand(name), 1)) {
    const std::string names = command.alias.empty() ? std::string(command.name)
                                                    : fmt::format("{}, {}", command.name, command.alias);
    PrintLine(fmt::format("{:30}  {}", fmt::format("{} {}", names, command.syntax), command.help));
  }
}

void Interpreter::PrintLine(std::string_view text, std::string_view colour) {
  const bool is_coloured = out_.has_colour() && !colour.empty();
  out_.text() += is_coloured ? colour : "";
  AppendPrintable(out_.text(), text);
  out_.text() += is_coloured ? kNormal : "";
  out_.text() += '\n';
  out_.FlushIfFull();
}

}  // namespace shaderlog::cli
