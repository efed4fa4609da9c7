#include "lib/manual/fit_help.h"

#include "lib/base/columns.h"
#include "lib/base/text.h"

namespace shaderlog::manual {
namespace {

// With less room than this beside an option, its text goes below it.
constexpr size_t kNarrowestHelp = 24;
constexpr size_t kIndentBelow = 6;

void AddWrapped(std::vector<std::string>& lines, std::string lead, std::string_view text, size_t width) {
  for (const std::string_view part : Wrap(text, width > lead.size() ? width - lead.size() : 1)) {
    lines.push_back(lead + std::string(part));
    lead.assign(lead.size(), ' ');
  }
}

}  // namespace

std::string FitHelp(std::string_view help, std::optional<size_t> width) {
  if (!width) return std::string(help);
  std::vector<std::string> lines;
  bool is_example = false;
  for (const std::string_view line : Split(help, '\n')) {
    const bool is_indented = line.starts_with("  ");
    if (!is_indented) is_example = line == "Examples:";
    const bool has_text = is_indented && line.size() > kHelpColumn && line[kHelpColumn - 1] == ' ';
    if (is_example) {
      lines.emplace_back(line);
    } else if (!has_text) {
      AddWrapped(lines, is_indented ? "  " : "", Trim(line), *width);
    } else if (*width >= kHelpColumn + kNarrowestHelp) {
      AddWrapped(lines, std::string(line.substr(0, kHelpColumn)), line.substr(kHelpColumn), *width);
    } else {
      if (const std::string_view names = Trim(line.substr(0, kHelpColumn)); !names.empty())
        AddWrapped(lines, "  ", names, *width);
      AddWrapped(lines, std::string(kIndentBelow, ' '), line.substr(kHelpColumn), *width);
    }
  }
  return Join(lines, "\n");
}

}  // namespace shaderlog::manual
