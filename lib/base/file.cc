#include "lib/base/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "lib/base/error.h"

namespace shaderlog {

UniqueFd::~UniqueFd() {
  if (fd_ >= 0) close(fd_);
}

UniqueFd OpenFile(const std::string& path, int flags) {
  UniqueFd file(open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (!file) FailErrno("open", path);
  return file;
}

uint64_t FileSize(const UniqueFd& file) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0) FailErrno("measure a file");
  return status.st_size;
}

std::string ReadAt(const UniqueFd& file, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  size_t done = 0;
  while (done < size) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(file.get(), &bytes[done], size - done, static_cast<off_t>(offset + done)));
    if (count < 0) FailErrno("read");
    if (count == 0) break;
    done += count;
  }
  bytes.resize(done);
  return bytes;
}

void WriteAt(const UniqueFd& file, uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (count < 0) FailErrno("write");
    bytes.remove_prefix(count);
    offset += count;
  }
}

void WriteAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {  // Whoever shares the descriptor made it non-blocking.
      pollfd writable{fd, POLLOUT};
      poll(&writable, 1, -1);
    } else {
      FailErrno("write");
    }
  }
}

std::string ReadFile(const std::string& path, size_t limit) {
  const UniqueFd file = OpenFile(path, O_RDONLY);
  const auto check = [&](uint64_t size) {
    if (size > limit) Fail("{} is longer than the limit of {} bytes", path, limit);
  };
  check(FileSize(file));  // A pipe has no size, and is checked as it is read.
  std::string bytes;
  std::array<char, 1 << 16> chunk;
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), chunk.data(), chunk.size()))) {
    if (count < 0) FailErrno("read", path);
    bytes.append(chunk.data(), count);
    check(bytes.size());
  }
  return bytes;
}

Doorbell::Doorbell() : fd_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!fd_) FailErrno("create an eventfd");
}

void Doorbell::Ring() const { eventfd_write(fd(), 1); }

void Doorbell::Clear() const {
  eventfd_t rings = 0;
  eventfd_read(fd(), &rings);
}

}  // namespace shaderlog
