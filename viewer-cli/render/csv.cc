#include "viewer-cli/render/csv.h"

#include "lib/base/text.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

bool LooksLikeFormula(std::string_view text) {
  const size_t first = text.find_first_not_of(" \n");
  return first != std::string_view::npos &&
         std::string_view("=+-@\t").find(text[first]) != std::string_view::npos;
}

}  // namespace

void AppendCsvText(std::string& out, std::string_view text) {
  out += ',';
  const bool is_formula = LooksLikeFormula(text);
  if (!is_formula && IsPlain<'"', ','>(text)) {
    out += text;
    return;
  }
  out += is_formula ? "\"'" : "\"";
  while (true) {
    const size_t end = text.find_first_of("\"\n\t");
    if (end == std::string_view::npos) break;
    AppendPrintable(out, text.substr(0, end));
    out.append(text[end] == '"' ? 2 : 1, text[end]);
    text.remove_prefix(end + 1);
  }
  AppendPrintable(out, text);
  out += '"';
}

}  // namespace shaderlog::cli
