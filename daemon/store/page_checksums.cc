#include "daemon/store/page_checksums.h"

#include <sqlite3.h>

#include <array>
#include <cstring>
#include <new>

#include "lib/base/hash.h"

namespace shaderlog::daemon {
namespace {

constexpr int kCheckedBytes = kPageBytes - kPageChecksumBytes;
constexpr int kLeastPageBytes = 512;  // Anything shorter is a header.
constexpr int kFrameHeaderBytes = 24;

// The methods of an open file. They lie behind the base VFS's own struct for it.
struct FileMethods {
  sqlite3_io_methods ours;
  const sqlite3_io_methods* base;
};

const sqlite3_io_methods& BaseOf(const sqlite3_file* file) {
  return *reinterpret_cast<const FileMethods*>(file->pMethods)->base;
}

// It covers the offset too, so that a good page in the wrong place fails.
uint64_t PageChecksum(const char* page, sqlite3_int64 offset) { return Hash({page, kCheckedBytes}, offset); }

int WritePage(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
  if (size != kPageBytes) return BaseOf(file).xWrite(file, data, size, offset);
  std::array<char, kPageBytes> page;
  std::memcpy(page.data(), data, kCheckedBytes);
  const uint64_t checksum = PageChecksum(page.data(), offset);
  std::memcpy(&page[kCheckedBytes], &checksum, kPageChecksumBytes);
  return BaseOf(file).xWrite(file, page.data(), size, offset);
}

// SQLite reads a header, a page, or a frame of the log, which is a header and then a page.
int ReadPage(sqlite3_file* file, void* data, int size, sqlite3_int64 offset) {
  const int result = BaseOf(file).xRead(file, data, size, offset);
  if (size < kLeastPageBytes || (result != SQLITE_OK && result != SQLITE_IOERR_SHORT_READ)) return result;
  const int header = size - kPageBytes;
  if (header != 0 && header != kFrameHeaderBytes) return SQLITE_IOERR_DATA;  // The page size is damaged.
  char* page = static_cast<char*>(data) + header;
  const uint64_t checksum = PageChecksum(page, offset + header);
  if (std::memcmp(page + kCheckedBytes, &checksum, kPageChecksumBytes) != 0) return SQLITE_IOERR_DATA;
  std::memset(page + kCheckedBytes, 0, kPageChecksumBytes);
  return result;
}

// A copy of the base VFS with another xOpen. Its files likewise keep all their methods but two.
class ChecksumVfs {
 public:
  explicit ChecksumVfs(const char* base) : base_(sqlite3_vfs_find(base)) {
    ours_ = *base_;
    ours_.zName = "shaderlog-checksums";
    ours_.szOsFile += sizeof(FileMethods);
    ours_.xOpen = Open;
    sqlite3_vfs_register(&ours_, /*makeDflt=*/0);
  }

  const char* name() const { return ours_.zName; }

 private:
  static int Open(sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags, int* flags_out) {
    sqlite3_vfs* base = reinterpret_cast<ChecksumVfs*>(vfs)->base_;
    const int result = base->xOpen(base, path, file, flags, flags_out);
    if (result != SQLITE_OK || (flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)) == 0) return result;
    auto* methods =
        new (reinterpret_cast<char*>(file) + base->szOsFile) FileMethods{*file->pMethods, file->pMethods};
    methods->ours.xRead = ReadPage;
    methods->ours.xWrite = WritePage;
    file->pMethods = &methods->ours;
    return result;
  }

  sqlite3_vfs ours_{};
  sqlite3_vfs* base_;
};

}  // namespace

const char* PageChecksumVfs(const char* base) {
  static ChecksumVfs vfs(base);
  return vfs.name();
}

}  // namespace shaderlog::daemon
