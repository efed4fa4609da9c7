#include <fmt/core.h>

#include "lib/base/text.h"
#include "lib/manual/manual.h"
#include "lib/manual/values.h"

namespace shaderlog::manual {
namespace {

// Hands the words after a command's name to its own function.
constexpr std::string_view kDispatch = R"(  case $state in
    command)
      local -a commands=({commands}
      )
      _describe command commands && ret=0
      ;;
    rest)
      curcontext=${{curcontext%:*:*}}:{context}-$words[1]:
      (($+functions[{function}_$words[1]])) && {function}_$words[1] && ret=0
      ;;
  esac
)";

std::string Quoted(std::string_view text) { return "'" + Join(Split(text, '\''), R"('\'')") + "'"; }

// Escapes one part of an _arguments specification.
std::string Escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '\\' || c == '[' || c == ']' || c == ':') out += '\\';
    out += c;
  }
  return out;
}

std::string Action(const Values& values) {
  const std::string words = "(" + Join(values.words, " ") + ")";
  if (values.paths == Values::Paths::kNone) return values.words.empty() ? " " : words;
  const std::string paths = values.paths == Values::Paths::kFiles ? "_files" : "_files -/";
  return values.words.empty() ? paths : fmt::format(R"(_alternative "words::{}" "files::{}")", words, paths);
}

std::vector<std::string> Specifications(const Command& command) {
  const auto argument = [&](std::string_view label, const Parameter& parameter) {
    return fmt::format(":{}:{}", Escaped(label), Action(ValuesOf(parameter, command)));
  };
  std::vector<std::string> all;
  for (const Parameter& option : command.options) {
    for (const std::string& name : option.names) {
      const std::string_view joiner = name.starts_with("--") ? "=" : "+";
      // Options with values may be repeated.
      all.push_back(option.value.empty() ? fmt::format("{}[{}]", name, Escaped(option.help))
                                         : fmt::format("*{}{}[{}]{}", name, joiner, Escaped(option.help),
                                                       argument(option.value, option)));
    }
  }
  for (const Parameter& operand : command.operands) all.push_back(argument(operand.names.front(), operand));
  if (command.runs_program) all.insert(all.end(), {"(-):program:_command_names -e", "*::argument:_normal"});
  if (!command.commands.empty()) all.insert(all.end(), {"(-): :->command", "*:: :->rest"});
  return all;
}

std::string FunctionName(const Command& command) { return "_" + Join(command.words, "_"); }

std::string Function(const Command& command) {
  std::string out = FunctionName(command) + "() {\n";
  out += "  local curcontext=$curcontext state state_descr line ret=1\n  local -A opt_args\n";
  out += "  _arguments -C -s -S";
  for (const std::string& specification : Specifications(command)) out += " \\\n    " + Quoted(specification);
  out += " && ret=0\n";
  if (!command.commands.empty()) {
    std::string commands;
    for (const Command& member : command.commands) {
      commands += "\n        " + Quoted(member.words.back() + ":" + member.description);
    }
    out += fmt::format(fmt::runtime(kDispatch), fmt::arg("commands", commands),
                       fmt::arg("context", Join(command.words, "-")),
                       fmt::arg("function", FunctionName(command)));
  }
  return out + "  return ret\n}\n\n";
}

}  // namespace

std::string ZshCompletion(const Command& program) {
  std::string out = fmt::format("#compdef {0}\n# zsh completion for {0}, generated from its options.\n\n",
                                program.words.front());
  for (const Command* command : Flatten(program)) out += Function(*command);
  return out + FunctionName(program) + " \"$@\"\n";
}

}  // namespace shaderlog::manual
