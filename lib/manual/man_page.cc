#include <fmt/core.h>

#include <algorithm>

#include "lib/base/text.h"
#include "lib/manual/manual.h"

namespace shaderlog::manual {
namespace {

// Escapes text so that roff shows it unchanged, and so that it can be pasted into a shell.
std::string Roff(std::string_view text) {
  std::string out = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    switch (c) {
      case '\\':
        out += "\\e";
        break;
      case '-':
        out += "\\-";
        break;
      case '\'':
        out += "\\(aq";
        break;
      case '"':
        out += "\\(dq";
        break;
      default:
        out += c == '\n' ? ' ' : c;
    }
  }
  return out;
}

std::string Bold(std::string_view text) { return "\\fB" + Roff(text) + "\\fR"; }
std::string Italic(std::string_view text) { return "\\fI" + Roff(text) + "\\fR"; }
std::string Link(std::span<const std::string> words) { return Bold(Join(words, "-")) + "(1)"; }

std::string Capitals(std::string text) {
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return text;
}

// A remark in brackets after the title becomes the first paragraph.
std::string Section(std::string_view title) {
  const size_t remark = std::min(title.find(" ("), title.size());
  std::string out = fmt::format(".SH {}\n", Roff(Capitals(std::string(title.substr(0, remark)))));
  if (const std::string_view words = Trim(title.substr(remark), " ()"); !words.empty()) {
    out += Roff(fmt::format("{}{}.", Capitals({words.front()}), words.substr(1))) + '\n';
  }
  return out;
}

std::string Item(std::string_view tag, std::string_view text) {
  return fmt::format(".TP\n{}\n{}\n", tag, Roff(text));
}

std::string NameAndSynopsis(const Command& command) {
  const std::string name = Join(command.words, "-");
  std::string_view description = command.description;
  if (description.starts_with(name + ": ")) description.remove_prefix(name.size() + 2);
  const std::string_view summary = description.substr(0, description.find(". "));

  std::string usage = fmt::format("{} [{}]...", Bold(Join(command.words, " ")), Italic("OPTION"));
  for (const Parameter& operand : command.operands) usage += " " + Italic(operand.names.front());
  if (!command.commands.empty()) usage += " " + Italic("COMMAND");
  if (command.runs_program)
    usage += fmt::format(" {} {} [{}]...", Bold("--"), Italic("PROGRAM"), Italic("ARG"));

  return fmt::format(".SH NAME\n{} \\- {}\n.SH SYNOPSIS\n{}\n", Roff(name), Roff(summary), usage);
}

std::string Description(const Command& command) {
  std::vector<std::string> paragraphs;
  for (const std::string_view paragraph : Split(command.details, '\n'))
    paragraphs.push_back(Roff(paragraph) + '\n');
  return Section("Description") + Join(paragraphs, ".PP\n");
}

std::string CommandsAndOperands(const Command& command) {
  std::string out;
  if (!command.commands.empty()) out += Section("Commands");
  for (const Command& member : command.commands) out += Item(Link(member.words), member.description);
  if (!command.operands.empty()) out += Section("Operands");
  for (const Parameter& operand : command.operands) out += Item(Italic(operand.names.front()), operand.help);
  return out;
}

std::string Options(std::vector<Parameter> options) {
  std::string out;
  for (auto option = options.begin(); option != options.end();) {
    const std::string group = option->group;
    const auto end = std::stable_partition(option, options.end(),
                                           [&](const Parameter& other) { return other.group == group; });
    out += Section(group);
    for (; option != end; ++option) {
      std::vector<std::string> names;
      for (const std::string& name : option->names) names.push_back(Bold(name));
      out +=
          Item(Join(names, ", ") + (option->value.empty() ? "" : " " + Italic(option->value)), option->help);
    }
  }
  return out;
}

std::string Footer(std::string_view footer) {
  std::string out;
  bool in_example = false;
  for (const std::string_view line : Split(footer, '\n')) {
    if (line.empty()) continue;
    const bool is_example = line.starts_with("  ");
    if (is_example != in_example) out += is_example ? ".EX\n" : ".EE\n";
    in_example = is_example;
    if (is_example) {
      out += Roff(line.substr(2)) + '\n';
    } else if (line.ends_with(':')) {
      out += Section(Trim(line, ":"));
    } else {
      out += (out.empty() ? Section("Notes") : "") + Roff(line) + '\n';
    }
  }
  return in_example ? out + ".EE\n" : out;
}

std::string SeeAlso(const Command& command) {
  const bool is_main_page = command.words == std::vector<std::string>{"shaderlog"};
  return fmt::format("{}{}(1)\n.PP\nThe full manual is in the installation\\(aqs {} folder.\n",
                     Section("See also"), Bold(is_main_page ? "shaderlogd" : "shaderlog"),
                     Italic("share/doc/shaderlog"));
}

}  // namespace

std::string ManPage(const Command& command) {
  // With no date, builds are reproducible. Hyphenation would break the names of options.
  return fmt::format(".TH {} 1 \"\" \"shaderlog {}\" \"shaderlog manual\"\n.nh\n.ad l\n",
                     Roff(Capitals(Join(command.words, "-"))), SHADERLOG_VERSION) +
         NameAndSynopsis(command) + Description(command) + CommandsAndOperands(command) +
         Options(command.options) + Footer(command.footer) + SeeAlso(command);
}

}  // namespace shaderlog::manual
