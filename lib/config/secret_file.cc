#include "lib/config/secret_file.h"

#include "lib/base/byte_order_mark.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

namespace shaderlog {

std::vector<SecretLine> ReadSecretFile(const std::string& path) {
  const std::string text = ReadFile(path, 64 * kKiB);
  std::vector<SecretLine> lines;
  size_t number = 0;
  for (const std::string_view line : Split(WithoutByteOrderMark(text), '\n')) {
    ++number;
    const size_t start = line.find_first_not_of(" \t\r");
    if (start != std::string_view::npos && line[start] != '#')
      lines.push_back({number, std::string(Trim(line.substr(start), "\r"))});
  }
  return lines;
}

}  // namespace shaderlog
