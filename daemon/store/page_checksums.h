// An SQLite VFS that checks every page that is read, from a database or from its write-ahead log. SQLite
// alone notices only damage that breaks a page's structure.
//
// The checksum takes the bytes that the database reserves at the end of each page. SQLite sees zeros there,
// so the log's own checksums still hold. A page that fails gives SQLITE_IOERR_DATA.
#pragma once

namespace shaderlog::daemon {

// A database must have been created with these.
constexpr int kPageBytes = 4096;
constexpr int kPageChecksumBytes = 8;

// Returns the name of a VFS that adds checksums to the one named `base`, which must be the same in every
// call.
const char* PageChecksumVfs(const char* base);

}  // namespace shaderlog::daemon
