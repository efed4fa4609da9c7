#pragma once

#include <string>
#include <string_view>

namespace shaderlog::cli {

// Appends a comma, and then `text` as an RFC 4180 cell that a spreadsheet won't take for a formula. Newlines
// and tabs stay as they are. Other control characters and malformed UTF-8 become C escapes.
void AppendCsvText(std::string& out, std::string_view text);

}  // namespace shaderlog::cli
