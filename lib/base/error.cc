#include "lib/base/error.h"

#include <cerrno>
#include <system_error>

namespace shaderlog {

SystemError::SystemError(int code, const std::string& action)
    : Error(fmt::format("can't {}: {}", action, std::generic_category().message(code))), code_(code) {}

void FailErrno(std::string_view action, std::string_view object) {
  const int code = errno;
  throw SystemError(code, object.empty() ? std::string(action) : fmt::format("{} {}", action, object));
}

}  // namespace shaderlog
