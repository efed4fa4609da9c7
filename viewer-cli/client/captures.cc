#include "viewer-cli/client/captures.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/units.h"
#include "viewer-cli/render/output.h"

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

std::vector<Run> SaveCapture(Client& client, std::vector<FilterTerm> runs, OutputFile& file) {
  client.Send(ExportRequest{std::move(runs)});
  std::vector<Run> saved;
  uint64_t records = 0;
  while (std::optional<Reply> reply = client.Next()) {
    if (const auto* part = std::get_if<FilePart>(&*reply)) {
      file.Write(part->bytes);
    } else if (auto* run = std::get_if<Run>(&*reply)) {
      records += run->records - run->evicted;
      saved.push_back(std::move(*run));
    }
  }
  file.Finish();
  const std::string what = saved.size() == 1 ? fmt::format("run {}", static_cast<uint64_t>(saved.front().id))
                                             : Counted(saved.size(), "run");
  PrintNotice(fmt::format("saved {} to {}: {} in {}", what, file.path() == "-" ? "stdout" : file.path(),
                          Counted(records, "record"), Counted(file.bytes(), "byte")));
  return saved;
}

UniqueFd OpenCapture(const std::string& path, uint64_t max_bytes) {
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
