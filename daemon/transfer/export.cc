#include "daemon/query/run_scan.h"
#include "daemon/query/unknown_names.h"
#include "daemon/transfer/capture_file.h"
#include "daemon/transfer/transfer.h"

namespace shaderlog::daemon {
namespace {

// Returns the run as the file must describe it, given that the file holds `exported` of its records.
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

void AnswerExport(QueryContext& context, const ExportRequest& request) {
  const Scope scope(context.store(), request.filter, DefaultRuns::kLatest);
  CheckFilter(context, scope);
  if (!scope.criteria.takes_whole_runs())
    Fail<UsageError>("only whole runs can be exported: give --run alone");
  if (scope.runs.empty()) Fail("there is no run to export");
  if (scope.runs.size() > kMaxCaptureRuns)
    Fail<UsageError>("--run: over the limit of {} runs to a file", kMaxCaptureRuns);
  CaptureWriter file([&](std::string_view bytes) { context.Send(FilePart{std::string(bytes)}); });
  for (const RunPointer& stored : scope.runs) {
    RunScan scan(context, scope.criteria, stored);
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
    context.Send(run);
  }
  file.Finish();
}

}  // namespace shaderlog::daemon
