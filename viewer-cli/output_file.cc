#include "viewer-cli/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;

// It stops at links such as /dev/stdout, which stand for a descriptor that is open already.
std::string FollowLinks(fs::path path) {
  for (int links = 0; links < kMaxLinks; ++links) {
    std::error_code error;
    const fs::path folder = fs::weakly_canonical(path.parent_path(), error);
    if (folder.string().starts_with("/proc/")) break;
    const fs::path next = fs::read_symlink(path, error);
    if (error) break;
    path = path.parent_path() / next;
  }
  return path;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) Fail<UsageError>("the file's name is empty");
  if (path_ == "-") {
    if (isatty(STDOUT_FILENO) != 0)
      Fail<UsageError>("a terminal can't show this; name a file, or redirect stdout");
    file_ = UniqueFd(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else {
    struct stat status {};
    target_ = FollowLinks(path_);
    const bool is_special = lstat(target_.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
    if (!is_special) draft_ = fmt::format("{}.part{}", target_, getpid());
    const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (is_special ? O_TRUNC : O_EXCL);
    file_ = UniqueFd(open((is_special ? path_ : draft_).c_str(), flags, 0666));
  }
  if (!file_) FailErrno("write", path_);
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::Write(std::string_view bytes) {
  try {
    WriteAll(file_.get(), bytes);
  } catch (const SystemError& error) {
    if (error.code() == EPIPE) throw OutputClosed();
    throw SystemError(error.code(), "write " + path_);
  }
  bytes_ += bytes.size();
}

void OutputFile::Finish() {
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) FailErrno("write", path_);
  draft_.clear();
}

}  // namespace shaderlog::cli
