// File descriptors and file I/O. Every descriptor is close-on-exec, and every failure throws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace shaderlog {

// Owns a file descriptor, and closes it when destroyed. It may be empty.
class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Opens a file with the flags of open(2). A file that it creates is private to the user.
UniqueFd OpenFile(const std::string& path, int flags);
uint64_t FileSize(const UniqueFd& file);
// Returns fewer than `size` bytes only at the end of the file.
std::string ReadAt(const UniqueFd& file, uint64_t offset, size_t size);
void WriteAt(const UniqueFd& file, uint64_t offset, std::string_view bytes);
void WriteAll(int fd, std::string_view bytes);
// Returns the whole file. Throws if the file is longer than `limit` bytes.
std::string ReadFile(const std::string& path, size_t limit);

// An eventfd, with which one thread wakes another that waits in poll(). fd() is readable from a call of Ring
// until the next call of Clear. Any thread may call any method.
class Doorbell {
 public:
  Doorbell();
  void Ring() const;
  void Clear() const;
  int fd() const { return fd_.get(); }

 private:
  UniqueFd fd_;
};

}  // namespace shaderlog
