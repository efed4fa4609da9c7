#include "viewer-cli/common/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>

#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;
constexpr mode_t kMode = 0666;  // Less the umask.

// Follows symbolic links, but stops at one such as /dev/stdout that stands for an open descriptor.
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

std::string FolderOf(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

// Returns a temporary name in the target's folder. It doesn't include the target's name, which may already be
// as long as a name can be.
std::string DraftBeside(const std::string& target) {
  return fmt::format("{}/shaderlog-{:08x}.part", FolderOf(target), std::random_device()());
}

std::string LinkTo(const UniqueFd& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) Fail<UsageError>("the file's name is empty");
  if (path_ == "-") {
    if (isatty(STDOUT_FILENO) != 0)
      Fail<UsageError>("a terminal can't show this; name a file, or redirect stdout");
    file_ = UniqueFd(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else {
    struct stat status {};
    const std::string target = FollowLinks(path_);
    const bool exists = lstat(target.c_str(), &status) == 0;
    if (!exists && errno != ENOENT) FailErrno("write", path_);
    if (exists && !S_ISREG(status.st_mode)) {
      file_ = UniqueFd(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, kMode));
    } else {
      target_ = target;
      OpenDraft();
    }
  }
  if (!file_) FailErrno("write", path_);
}

void OutputFile::OpenDraft() {
  file_ = UniqueFd(open(FolderOf(target_).c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, kMode));
  if (file_ && access(LinkTo(file_).c_str(), F_OK) == 0) return;
  draft_ = DraftBeside(target_);
  file_ = UniqueFd(open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kMode));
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
  if (target_.empty()) return;
  if (draft_.empty()) {  // linkat can't replace a file, so the draft first gets a temporary name.
    std::string draft = DraftBeside(target_);
    if (linkat(AT_FDCWD, LinkTo(file_).c_str(), AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW) != 0)
      FailErrno("write", path_);
    draft_ = std::move(draft);
  }
  if (std::rename(draft_.c_str(), target_.c_str()) != 0) FailErrno("write", path_);
  draft_.clear();
}

}  // namespace shaderlog::cli
