// Lets a CLI11 program write its own manual. CLI11 is slow to compile, so include this only in a file that
// already includes CLI11.
#pragma once

#include <CLI/App.hpp>
#include <map>
#include <string_view>

#include "lib/manual/manual.h"

namespace shaderlog::manual {

// Each command's Command::details.
using Details = std::map<const CLI::App*, std::string_view>;

inline Parameter Describe(const CLI::Option& option) {
  Parameter parameter{.help = option.get_description(), .group = option.get_group()};
  for (const std::string& name : option.get_snames()) parameter.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) parameter.names.push_back("--" + name);
  if (parameter.names.empty()) parameter.names.push_back(option.get_single_name());
  if (option.get_items_expected_max() != 0) parameter.value = option.get_type_name();
  return parameter;
}

// Describes a command, without the parts that --help hides. `words` name its parent.
inline Command Describe(const CLI::App& app, const Details& details, std::vector<std::string> words = {}) {
  words.push_back(app.get_name());
  Command command{.words = std::move(words),
                  .description = app.get_description(),
                  .details = std::string(details.at(&app)),
                  .footer = app.get_footer(),
                  .runs_program = app.get_prefix_command()};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;
    (option->nonpositional() ? command.options : command.operands).push_back(Describe(*option));
  }
  for (const CLI::App* member : app.get_subcommands(nullptr)) {
    if (!member->get_group().empty()) command.commands.push_back(Describe(*member, details, command.words));
  }
  return command;
}

// Adds the hidden option `--write-manual FOLDER`, which the build uses. Like --help, it ends the parse.
// `details` must outlive the parse.
inline void AddManualFlag(CLI::App& app, const Details& details) {
  const auto write = [&app, &details](const std::string& folder) {
    WriteManual(Describe(app, details), folder);
    throw CLI::Success();
  };
  app.add_option_function<std::string>("--write-manual", write)->group("");
}

}  // namespace shaderlog::manual
