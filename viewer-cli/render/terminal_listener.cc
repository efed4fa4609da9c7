#include "viewer-cli/render/terminal_listener.h"

#include <unistd.h>

#include <chrono>

#include "lib/base/text.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

class StderrListener : public client::Listener {
 public:
  void OnNotice(std::string_view text) override { PrintNotice(text); }

  void OnWaitingForDaemon() override { ShowUntilNextOutput("waiting for the daemon"); }

  void OnRequestProgress(const client::RequestProgress& progress) override {
    // A pipe may lead to a pager on the same terminal, and records on the terminal are progress enough.
    const Output::Kind data = Output(STDOUT_FILENO).kind();
    const bool has_room =
        data == Output::Kind::kFile || (data == Output::Kind::kTerminal && !progress.is_receiving);
    if (!has_room) return;
    ShowUntilNextOutput(fmt::format("working for {} s{}",
                                    std::chrono::floor<std::chrono::seconds>(progress.elapsed).count(),
                                    progress.records == 0 ? "" : ", " + Counted(progress.records, "record")));
  }

  void OnRelayProgress(uint64_t records_left) override {
    ShowUntilNextOutput(Counted(records_left, "record") + " to relay");
  }

  void OnProgressEnd() override { EraseShownLine(); }
};

}  // namespace

client::Listener& TerminalListener() {
  static StderrListener listener;
  return listener;
}

}  // namespace shaderlog::cli
