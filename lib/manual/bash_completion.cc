#include <fmt/core.h>

#include <algorithm>

#include "lib/base/text.h"
#include "lib/manual/manual.h"
#include "lib/manual/values.h"

namespace shaderlog::manual {
namespace {

constexpr std::string_view kScript =
    R"(# bash completion for {name}, generated from its options. It needs the bash-completion package.

# Says what may follow the command $1.
_{name}_command() {{
  commands= options= operands=
  case $1 in
{commands}  esac
}}

# Says what the option $2 of the command $1 takes. Fails if that is nothing.
_{name}_value() {{
  choices= paths=
  case "$1 $2" in
{values}    *) return 1 ;;
  esac
}}

# Completes the command line that starts at words[$1]. COMP_WORDS has the same text, split in more places.
_{name}_program() {{
  local before offset
  printf -v before %s "${{words[@]:0:$1}}"
  for ((offset = 0; ${{#before}} > 0 && offset < COMP_CWORD; offset++)); do
    before=${{before#"${{COMP_WORDS[offset]}}"}}
  done
  _command_offset "$offset"
}}

_{name}() {{
  local cur prev words cword split
  _init_completion -s -n : || return

  local command={name} commands options operands choices paths i
  _{name}_command "$command"
  for ((i = 1; i < cword; i++)); do
    if _{name}_value "$command" "${{words[i]}}"; then
      ((++i))
    elif [[ " $commands " == *" ${{words[i]}} "* ]]; then
      command+=" ${{words[i]}}"
      _{name}_command "$command"
    elif [[ $operands == program && ${{words[i]}} != -?* ]]; then
      _{name}_program "$i"
      return
    elif [[ $operands == program && ${{words[i]}} == -- ]]; then
      _{name}_program $((i + 1))
      return
    fi
  done

  if ! _{name}_value "$command" "$prev"; then
    if [[ $cur == -* ]]; then choices=$options; else choices=$commands paths=$operands; fi
  fi
  COMPREPLY=($(compgen -W "$choices" -- "$cur"))
  case $paths in
    files) _filedir ;;
    folders) _filedir -d ;;
    program) _{name}_program "$cword" ;;
  esac
}}

complete -F _{name} {name}
)";

std::string_view NameOf(Values::Paths paths) {
  return paths == Values::Paths::kFiles ? "files" : paths == Values::Paths::kFolders ? "folders" : "";
}

std::string CommandCase(const Command& command) {
  std::vector<std::string> commands, options;
  for (const Command& member : command.commands) commands.push_back(member.words.back());
  for (const Parameter& option : command.options) options.push_back(Join(option.names, " "));
  Values::Paths paths = Values::Paths::kNone;
  for (const Parameter& operand : command.operands) paths = std::max(paths, ValuesOf(operand, command).paths);
  return fmt::format("    '{}') commands='{}' options='{}' operands={} ;;\n", Join(command.words, " "),
                     Join(commands, " "), Join(options, " "),
                     command.runs_program ? "program" : NameOf(paths));
}

std::string ValueCase(const Parameter& option, const Command& command) {
  std::vector<std::string> patterns;
  for (const std::string& name : option.names) {
    patterns.push_back(fmt::format("'{} {}'", Join(command.words, " "), name));
  }
  const Values values = ValuesOf(option, command);
  return fmt::format("    {}) choices='{}' paths={} ;;\n", Join(patterns, " | "), Join(values.words, " "),
                     NameOf(values.paths));
}

}  // namespace

std::string BashCompletion(const Command& program) {
  std::string commands, values;
  for (const Command* command : Flatten(program)) {
    commands += CommandCase(*command);
    for (const Parameter& option : command->options) {
      if (!option.value.empty()) values += ValueCase(option, *command);
    }
  }
  return fmt::format(fmt::runtime(kScript), fmt::arg("name", program.words.front()),
                     fmt::arg("commands", commands), fmt::arg("values", values));
}

}  // namespace shaderlog::manual
