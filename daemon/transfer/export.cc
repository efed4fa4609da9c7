#include <unordered_set>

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

// Writes those of the run's modules that the store has and the file doesn't.
void ExportModules(QueryContext& context, const StoredRun& stored, CaptureWriter& file,
                   std::unordered_set<uint64_t>& written) {
  const ModuleStore& modules = context.store().modules();
  for (const uint64_t hash : HashesIn(stored.modules)) {
    if (written.contains(hash)) continue;
    if (const std::optional<PackedModule> module = modules.ReadIfIntact(hash)) {
      file.AddPackedModule(*module);
      written.insert(hash);
    } else if (modules.Has(hash)) {
      context.SendNotice(
          {"modules", fmt::format("the module {:016x} is damaged on disk, and is left out", hash)});
    }
  }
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
  std::unordered_set<uint64_t> modules;
  for (const RunPointer& stored : scope.runs) {
    RunScan scan(context, scope.criteria, stored);
    RunIdentity identity = scan.run().identity;
    if (request.no_modules) identity.modules = ModulePolicy::kWithhold;
    file.Begin(identity);
    file.Define(scan.definitions());
    if (!request.no_modules) ExportModules(context, *stored, file, modules);
    for (const BlockRef& block : scan.FindCommands()) file.AddCommands(scan.ReadCommands(block));
    uint64_t exported = 0;
    for (const BlockRef& block : scan.FindRecords()) {
      const Selection selection = scan.Select(block, Detail::kValues);
      if (!selection.rows.empty()) file.AddRecords(selection.records->batch);
      exported += selection.rows.size();
    }
    Run run = AsExported(scan.run(), exported);
    run.identity = std::move(identity);
    file.End(run);
    context.Send(run);
  }
  file.Finish();
}

}  // namespace shaderlog::daemon
