#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace shaderlog {

// The base class of shaderlog's exceptions. Its message names the cause, and can be shown to the user as it
// is.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The user asked for something that makes no sense. Commands exit with status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A system call failed.
class SystemError : public Error {
 public:
  SystemError(int code, const std::string& action);
  int code() const { return code_; }

 private:
  int code_;
};

// Throws a `Kind` with a formatted message.
template <typename Kind = Error, typename... Args>
[[noreturn]] void Fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Kind(fmt::format(message, std::forward<Args>(args)...));
}

// Throws a SystemError for errno: "can't <action> <object>: <reason>".
[[noreturn]] void FailErrno(std::string_view action, std::string_view object = {});

}  // namespace shaderlog
