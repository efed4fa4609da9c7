// Man pages and shell completion, made from what a program's argument parser knows.
#pragma once

#include <string>
#include <vector>

namespace shaderlog::manual {

// An option, or an operand.
struct Parameter {
  std::vector<std::string> names;  // "-o" and "--output", or an operand's one name.
  std::string value;               // The value's syntax, such as "FILE" or "wait|drop". Empty for a switch.
  std::string help;
  std::string group;  // Its heading in --help.
};

// A program or one of its subcommands, with everything that the manual says about it.
struct Command {
  std::vector<std::string> words;  // "shaderlog", "daemon", "stop"
  std::string description;
  std::string details;  // What only its man page says. A newline starts a paragraph.
  std::string footer;   // As in --help: headings end with a colon, and examples are indented.
  std::vector<Parameter> operands;
  std::vector<Parameter> options;
  bool runs_program = false;  // It ends with another program's command line.
  std::vector<Command> commands;
};

// Returns the command, followed by all its subcommands at any depth.
std::vector<const Command*> Flatten(const Command& command);

std::string ManPage(const Command& command);
std::string BashCompletion(const Command& program);
std::string ZshCompletion(const Command& program);

// Writes the man pages and both completion scripts, laid out as in an installation's share folder.
void WriteManual(const Command& program, const std::string& share_folder);

}  // namespace shaderlog::manual
