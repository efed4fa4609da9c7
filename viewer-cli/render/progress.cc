#include "viewer-cli/render/progress.h"

#include <unistd.h>

#include "lib/base/text.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

void Progress::Advance(uint64_t records) {
  records_ += records;
  const Clock::time_point now = Clock::now();
  if (now < next_update_) return;
  next_update_ = now + std::chrono::milliseconds(250);

  // A pipe may lead to a pager on the same terminal, and records on the terminal are progress enough.
  const Output::Kind data = Output(STDOUT_FILENO).kind();
  if (data != Output::Kind::kFile && (data != Output::Kind::kTerminal || records != 0)) return;
  ShowUntilNextOutput(fmt::format("working for {} s{}",
                                  std::chrono::floor<std::chrono::seconds>(now - start_).count(),
                                  records_ == 0 ? "" : ", " + Counted(records_, "record")));
}

}  // namespace shaderlog::cli
