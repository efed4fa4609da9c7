#pragma once

#include <thread>

#include "lib/base/file.h"
#include "lib/config/launch_report.h"

namespace shaderlog::cli {

// For as long as it exists, prints what a launch's processes report of their slow compiles.
class SlowCompilePrinter {
 public:
  explicit SlowCompilePrinter(const LaunchReportFile& report);
  SlowCompilePrinter(const SlowCompilePrinter&) = delete;
  SlowCompilePrinter& operator=(const SlowCompilePrinter&) = delete;
  ~SlowCompilePrinter();

 private:
  void Follow(const LaunchReportFile& report) const;

  Doorbell stop_;
  std::thread thread_;
};

}  // namespace shaderlog::cli
