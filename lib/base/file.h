// Owners for what the kernel hands out. Every descriptor is close-on-exec, and every failure throws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace shaderlog {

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

// Files that this creates are private to the user.
UniqueFd OpenFile(const std::string& path, int flags);
uint64_t FileSize(const UniqueFd& file);
// Returns fewer than `size` bytes only at the end of the file.
std::string ReadAt(const UniqueFd& file, uint64_t offset, size_t size);
void WriteAt(const UniqueFd& file, uint64_t offset, std::string_view bytes);
void WriteAll(int fd, std::string_view bytes);
// Refuses a file longer than `limit`.
std::string ReadFile(const std::string& path, size_t limit);

// Wakes a thread that waits in poll().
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
