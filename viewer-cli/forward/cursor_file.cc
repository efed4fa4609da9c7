#include "viewer-cli/forward/cursor_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <sstream>

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/units.h"
#include "lib/config/paths.h"

namespace shaderlog::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHeading = "shaderlog forward cursor ";
constexpr uint64_t kVersion = 1;
constexpr size_t kMaxBytes = 16 * kMiB;

std::string Encode(const ForwardCursor& cursor) {
  const RecordKey& record = cursor.last_record;
  std::string text = fmt::format("{}{}\nfeed {}\nstore {}\nposition {}\nrecord {} {} {} {}\nrun {} {} {}\n",
                                 kHeading, kVersion, cursor.feed, cursor.store, cursor.position,
                                 record.run.high, record.run.low, record.dispatch, record.position,
                                 cursor.last_run, cursor.last_run_uuid.high, cursor.last_run_uuid.low);
  for (const auto& [id, uuid] : cursor.open_runs)
    text += fmt::format("open {} {} {}\n", id, uuid.high, uuid.low);
  return text + fmt::format("check {}\n", Hash(text));
}

ForwardCursor Decode(const std::string& text, const std::string& path) {
  if (!text.starts_with(kHeading)) Fail("{} isn't a cursor file; choose another --cursor-file", path);
  std::istringstream in(text.substr(kHeading.size()));
  uint64_t version = 0;
  if (in >> version && version > kVersion)
    Fail("the cursor in {} has format {}, from a newer shaderlog; this one reads {}", path, version,
         kVersion);

  ForwardCursor cursor;
  RecordKey& record = cursor.last_record;
  std::string word;
  in >> word >> cursor.feed >> word >> cursor.store >> word >> cursor.position;
  in >> word >> record.run.high >> record.run.low >> record.dispatch >> record.position;
  in >> word >> cursor.last_run >> cursor.last_run_uuid.high >> cursor.last_run_uuid.low;
  for (uint64_t id = 0; in >> word && word == "open" && in >> id;)
    in >> cursor.open_runs[id].high >> cursor.open_runs[id].low;
  if (Encode(cursor) != text) Fail("the cursor in {} is damaged; delete it, which doubles no record", path);
  return cursor;
}

// The cursor itself is replaced by every save, so the lock is on a file beside it.
UniqueFd Lock(const std::string& path) {
  const fs::path folder = fs::absolute(path).parent_path();
  if (std::error_code unknown; !fs::exists(folder, unknown)) MakePrivateFolder(folder);
  UniqueFd lock = OpenFile(path + ".lock", O_RDWR | O_CREAT);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno == EWOULDBLOCK) Fail("another 'shaderlog forward' is using the cursor in {}", path);
  FailErrno("lock", path);
}

bool IsDeleted(const UniqueFd& file) {
  struct stat status {};
  return fstat(file.get(), &status) == 0 && status.st_nlink == 0;
}

}  // namespace

CursorFile::CursorFile(std::string path) : path_(std::move(path)) {
  std::error_code unknown;  // Opening it then gives the reason.
  if (fs::exists(path_, unknown) && !fs::is_regular_file(path_, unknown))
    Fail("{} isn't a regular file; choose another --cursor-file", path_);
  lock_ = Lock(path_);
  const std::string text = fs::exists(path_, unknown) ? ReadFile(path_, kMaxBytes) : "";
  if (!text.empty()) saved_ = Decode(text, path_);
}

void CursorFile::Save(const ForwardCursor& cursor) {
  if (cursor == saved_) return;
  if (IsDeleted(lock_)) lock_ = Lock(path_);  // As when the data folder is wiped.
  const std::string draft = path_ + ".new";
  const UniqueFd file = OpenFile(draft, O_WRONLY | O_CREAT | O_TRUNC);
  try {
    WriteAt(file, 0, Encode(cursor));
  } catch (const SystemError& error) {
    throw SystemError(error.code(), "save " + path_);
  }
  if (fsync(file.get()) != 0 || std::rename(draft.c_str(), path_.c_str()) != 0) FailErrno("save", path_);
  saved_ = cursor;
}

}  // namespace shaderlog::cli
