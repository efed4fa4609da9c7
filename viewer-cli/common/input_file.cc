#include "viewer-cli/common/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "lib/base/bytes.h"
#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

namespace shaderlog::cli {
namespace {

UniqueFd CopyOf(const UniqueFd& stream, const std::string& name, uint64_t max_bytes) {
  std::string path = GetEnv("TMPDIR").value_or("/tmp") + "/shaderlog-XXXXXX";
  UniqueFd copy(mkostemp(path.data(), O_CLOEXEC));
  if (!copy) FailErrno("create", path);
  unlink(path.c_str());
  std::string chunk(kMiB, '\0');
  uint64_t copied = 0;
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(stream.get(), chunk.data(), chunk.size()))) {
    if (count < 0) FailErrno("read", name);
    copied += count;
    if (copied > max_bytes) Fail("can't import {}: it is over the limit of {}", name, FormatSize(max_bytes));
    WriteAll(copy.get(), std::string_view(chunk).substr(0, count));
  }
  return copy;
}

}  // namespace

std::vector<uint32_t> ReadModuleFile(const std::string& path) {
  constexpr size_t kMaxModuleBytes = 256 * kMiB;
  const std::string bytes = ReadFile(path, kMaxModuleBytes);
  if (bytes.size() % sizeof(uint32_t) != 0)
    Fail("{}: it isn't SPIR-V: its size isn't a multiple of 4 bytes", path);
  return ByteReader(bytes).Array<uint32_t>(static_cast<uint32_t>(bytes.size() / sizeof(uint32_t)));
}

UniqueFd OpenForImport(const std::string& path, uint64_t max_bytes) {
  UniqueFd file = path == "-" ? UniqueFd(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) : OpenFile(path, O_RDONLY);
  struct stat status {};
  if (fstat(file.get(), &status) != 0) FailErrno("read", path);
  if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
    return CopyOf(file, path == "-" ? "stdin" : path, max_bytes);
  }
  if (!S_ISREG(status.st_mode)) Fail("can't import {}: it is neither a file nor a pipe", path);
  return file;
}

}  // namespace shaderlog::cli
