#include "viewer-cli/common/exit_status.h"

#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

int ExitStatusOf(const std::function<int()>& work) {
  constexpr int kFailure = 1, kBadUsage = 2;
  try {
    return work();
  } catch (const OutputClosed&) {
    return 0;
  } catch (const UsageError& error) {
    PrintNotice(error.what());
    return kBadUsage;
  } catch (const std::exception& error) {
    PrintNotice(error.what());
    return kFailure;
  }
}

}  // namespace shaderlog::cli
