#include "viewer-cli/module_file.h"

#include "lib/base/bytes.h"
#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/units.h"

namespace shaderlog::cli {

std::vector<uint32_t> ReadModuleFile(const std::string& path) {
  constexpr size_t kMaxModuleBytes = 256 * kMiB;
  const std::string bytes = ReadFile(path, kMaxModuleBytes);
  if (bytes.size() % sizeof(uint32_t) != 0)
    Fail("{}: it isn't SPIR-V: its size isn't a multiple of 4 bytes", path);
  return ByteReader(bytes).Array<uint32_t>(static_cast<uint32_t>(bytes.size() / sizeof(uint32_t)));
}

}  // namespace shaderlog::cli
