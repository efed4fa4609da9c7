#include "daemon/store/store_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <random>

#include "daemon/store/entry.h"
#include "lib/base/bytes.h"
#include "lib/base/text.h"
#include "lib/config/paths.h"

namespace shaderlog::daemon {
namespace {

namespace fs = std::filesystem;

constexpr size_t kSmallFileBytes = 512;
constexpr const char* kCatalogName = "/catalog.sqlite";

UniqueFd LockFolder(const std::string& path) {
  MakePrivateFolder(path);
  UniqueFd folder = OpenFile(path, O_RDONLY | O_DIRECTORY);
  if (flock(folder.get(), LOCK_EX | LOCK_NB) == 0) return folder;
  if (errno == EWOULDBLOCK) Fail("another shaderlogd already holds the data folder {}", path);
  FailErrno("lock", path);
}

// Returns why the store can't be written, or 0.
int WriteErrno(const std::string& folder) {
  for (const char* name : {"", "/runs", "/marks", kCatalogName}) {
    if (access((folder + name).c_str(), W_OK) != 0 && errno != ENOENT) return errno;
  }
  return 0;
}

// Returns a new temporary folder with a copy of as much of the catalog as can be read.
std::string CopyCatalog(const std::string& folder) {
  std::string scratch = GetEnv("TMPDIR").value_or("/tmp") + "/shaderlog-catalog-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) FailErrno("create the folder", scratch);
  for (const std::string& name : {std::string(kCatalogName), kCatalogName + std::string("-wal")}) {
    std::error_code made_good_by_recovery;
    fs::copy_file(folder + name, scratch + name, made_good_by_recovery);
    chmod((scratch + name).c_str(), 0600);
  }
  return scratch;
}

// The file appears whole or not at all, even after a power cut.
void CreateFormatFile(const std::string& path) {
  std::random_device random;
  const uint64_t id = uint64_t{random()} << 32 | random();
  const std::string draft = path + ".new";
  const UniqueFd file = OpenFile(draft, O_WRONLY | O_CREAT | O_TRUNC);
  WriteAt(file, 0, fmt::format("shaderlog store format {}\nid {:016x}\n", StoreFolder::kFormat, id));
  if (fsync(file.get()) != 0 || rename(draft.c_str(), path.c_str()) != 0) FailErrno("create", path);
}

uint64_t ReadStoreId(const std::string& folder) {
  const std::string path = folder + "/format";
  if (access(path.c_str(), F_OK) != 0) CreateFormatFile(path);
  const std::string text = ReadAt(OpenFile(path, O_RDONLY), 0, kSmallFileBytes);
  uint64_t format = 0;
  uint64_t id = 0;
  const int fields =  // NOLINTNEXTLINE(*-string-to-number-conversion): an overflow reads as a newer format.
      std::sscanf(text.c_str(), "shaderlog store format %" SCNu64 " id %" SCNx64, &format, &id);
  if (fields >= 1 && format > StoreFolder::kFormat) {
    Fail(
        "the store in {} has format {}, from a newer shaderlog; this one reads format {}. Upgrade, or choose "
        "another --data-dir",
        folder, format, StoreFolder::kFormat);
  }
  if (fields != 2 || format != StoreFolder::kFormat)
    Fail("{} isn't the format file of a shaderlog store", path);
  return id;
}

}  // namespace

StoreFolder::StoreFolder(std::string path)
    : path_(std::move(path)),
      lock_(LockFolder(path_)),
      write_errno_(WriteErrno(path_)),
      store_id_(ReadStoreId(path_)),
      marks_(OpenFile(path_ + "/marks", is_read_only() ? O_RDONLY : O_RDWR | O_CREAT)) {
  MakePrivateFolder(path_ + "/runs");
  if (is_read_only()) scratch_ = CopyCatalog(path_);
}

StoreFolder::~StoreFolder() {
  std::error_code ignored;
  if (!scratch_.empty()) fs::remove_all(scratch_, ignored);
}

void StoreFolder::RequireWritable() const {
  if (is_read_only()) throw SystemError(FindRefusal().value());
}

std::optional<SystemError> StoreFolder::FindRefusal() const {
  const int code = is_read_only() ? write_errno_ : WriteErrno(path_);
  if (code == 0) return std::nullopt;
  return SystemError(code, "write to the store in " + path_);
}

bool StoreFolder::IsCurrent() const {
  if (is_read_only() && WriteErrno(path_) == 0) return false;
  struct stat found {};
  // Opening it again would be no cure for any other errno.
  for (const char* name : {"/format", "/runs", "/marks"}) {
    if (stat((path_ + name).c_str(), &found) != 0) return errno != ENOENT && errno != ENOTDIR;
  }
  struct stat opened {};
  return fstat(marks_.get(), &opened) == 0 && opened.st_dev == found.st_dev && opened.st_ino == found.st_ino;
}

std::string StoreFolder::CatalogPath() const { return (is_read_only() ? scratch_ : path_) + kCatalogName; }

std::string StoreFolder::SegmentPath(RunId run, uint64_t number) const {
  return fmt::format("{}/runs/{}-{}.segment", path_, static_cast<uint64_t>(run), number);
}

std::string StoreFolder::JournalPath(RunId run) const {
  return fmt::format("{}/runs/{}.journal", path_, static_cast<uint64_t>(run));
}

std::string StoreFolder::ModulePath(uint64_t hash) const {
  return fmt::format("{}/modules/{:016x}.module", path_, hash);
}

void StoreFolder::MakeModuleFolder() const {
  const std::string folder = path_ + "/modules";
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) FailErrno("create the folder", folder);
}

std::map<uint64_t, uint64_t> StoreFolder::ListModules() const {
  std::map<uint64_t, uint64_t> sizes;
  std::error_code no_modules;
  for (const auto& file : fs::directory_iterator(path_ + "/modules", no_modules)) {
    const uint64_t hash = std::strtoull(file.path().filename().c_str(), nullptr, 16);
    if (file.path() == ModulePath(hash) && file.is_regular_file()) sizes[hash] = file.file_size();
  }
  return sizes;
}

std::map<RunId, SegmentFiles> StoreFolder::ListFiles() const {
  std::map<RunId, SegmentFiles> files;
  for (const auto& file : fs::directory_iterator(path_ + "/runs")) {
    uint64_t id = 0;
    uint64_t number = 0;
    // NOLINTNEXTLINE(*-string-to-number-conversion): the name is made again from the numbers, and compared.
    if (std::sscanf(file.path().filename().c_str(), "%" SCNu64 "-%" SCNu64, &id, &number) < 1) continue;
    const RunId run{id};
    if (file.path() == SegmentPath(run, number)) files[run][number] = file.file_size();
    if (file.path() == JournalPath(run)) files.try_emplace(run);
  }
  return files;
}

Marks StoreFolder::ReadMarks() const {
  const std::string bytes = ReadAt(marks_, 0, kSmallFileBytes);
  const std::optional<Entry> entry = ParseEntry(bytes, 0);
  return entry ? ByteReader(entry->payload).Fixed<Marks>() : Marks{};
}

void StoreFolder::WriteMarks(const Marks& marks) const {
  EntryWriter entry(0);
  entry.Add(EntryKind::kProgress, AsBytes(std::span(&marks, 1)));
  WriteEntries(marks_, entry.entries());
}

}  // namespace shaderlog::daemon
