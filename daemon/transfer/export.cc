#include "daemon/transfer/capture_file.h"
#include "daemon/transfer/transfer.h"

namespace shaderlog::daemon {
namespace {

// The run as a file that holds `exported` of its records must describe it.
Run AsExported(Run run, uint64_t exported) {
  if (const uint64_t unread = run.records - run.evicted - exported; unread != 0) {
    AddNotice(run, {"damage", Counted(unread, "record") + " couldn't be read when the run was exported"});
    run.evicted += unread;
  }
  if (run.state == RunState::kRunning) {
    AddNotice(run, {"loss", "it was exported while it was still running"});
    run.state = RunState::kExited;
  }
  return run;
}

}  // namespace

void ExportRuns(const QueryContext& inquiry, std::span<const RunPointer> runs) {
  if (!inquiry.criteria.takes_whole_runs())
    Fail<UsageError>("only whole runs can be exported: give --run alone");
  if (runs.empty()) Fail("there is no run to export");
  if (runs.size() > kMaxCaptureRuns)
    Fail<UsageError>("--run: over the limit of {} runs to a file", kMaxCaptureRuns);
  CaptureWriter file([&](std::string_view bytes) { inquiry.viewer.SendFileBytes(bytes); });
  for (const RunPointer& stored : runs) {
    RunScan scan(inquiry, stored);
    file.Begin(scan.run().identity);
    file.Define(scan.definitions());
    for (const BlockRef& block : scan.FindCommands()) file.AddCommands(scan.ReadCommands(block));
    uint64_t exported = 0;
    for (const BlockRef& block : scan.FindRecords()) {
      const Selection selection = scan.Select(block, Detail::kValues);
      if (!selection.rows.empty()) file.AddRecords(selection.records->batch);
      exported += selection.rows.size();
    }
    const Run run = AsExported(scan.run(), exported);
    file.End(run);
    inquiry.viewer.SendRun(run);
  }
  file.Finish();
}

}  // namespace shaderlog::daemon
