// Tells a client that finds no socket whether the daemon is there all the same. It may be starting or
// stopping, or about to replace a socket that was removed.
//
// The daemon locks one byte, chosen by its socket's path, of both its data folder and its socket's folder,
// since either may be removed too. Unlike an flock, such a lock can be tested without taking it, so a client
// never gets in the way of a daemon that is starting.
#pragma once

#include <fcntl.h>

#include <filesystem>
#include <string>

#include "lib/base/file.h"
#include "lib/base/hash.h"

namespace shaderlog {

inline std::string FolderOfSocket(const std::string& socket) {
  return std::filesystem::absolute(socket).parent_path();
}

inline struct flock PresenceLock(const std::string& socket, short type) {
  const uint64_t byte = Hash(std::filesystem::absolute(socket).lexically_normal().string()) >> 2;
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(byte), .l_len = 1};
}

// The daemon is present for as long as the result is open. It never is if the folder can't be read or locked.
inline UniqueFd DeclareDaemonPresent(const std::string& path, const std::string& socket) {
  UniqueFd folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct flock lock = PresenceLock(socket, F_RDLCK);
  if (folder) fcntl(folder.get(), F_OFD_SETLK, &lock);
  return folder;
}

inline bool IsDaemonPresent(const std::string& path, const std::string& socket) {
  const UniqueFd folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct flock lock = PresenceLock(socket, F_WRLCK);
  return folder && fcntl(folder.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace shaderlog
