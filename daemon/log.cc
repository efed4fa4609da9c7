#include "daemon/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/base/units.h"

namespace shaderlog::daemon {

void WriteLog(Severity severity, std::string_view text) {
  static spdlog::logger logger("shaderlogd", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  const std::string line = Printable(text);
  logger.log(severity == Severity::kInfo ? spdlog::level::info : spdlog::level::warn,
             spdlog::string_view_t(line));
}

void TrimLog(const std::string& path) {
  constexpr off_t kMaxBytes = 256 * kKiB;
  struct stat named {};
  struct stat ours {};
  if (fstat(STDERR_FILENO, &ours) != 0 || ours.st_size <= kMaxBytes) return;
  if (stat(path.c_str(), &named) != 0 || named.st_dev != ours.st_dev || named.st_ino != ours.st_ino) return;
  if (ftruncate(STDERR_FILENO, 0) == 0) lseek(STDERR_FILENO, 0, SEEK_SET);
}

}  // namespace shaderlog::daemon
