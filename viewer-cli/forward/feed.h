// Brings the tables up to date with a store.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "viewer-cli/common/connect.h"
#include "viewer-cli/forward/cursor_file.h"
#include "viewer-cli/forward/tables.h"

namespace shaderlog::cli {

struct FeedTotals {
  uint64_t batches = 0;
  uint64_t inserted = 0;  // Records.
  uint64_t found = 0;     // Records that the server had already.
};

// Copies new records and runs from one daemon to one server.
//
// After any failure, discard the object. The next one starts from the saved cursor, just as it would in a new
// process, so an outage and a kill have the same recovery.
class Feed {
 public:
  // `id` stands for the destination and the filter. The other arguments must outlive it.
  Feed(const ForwardOptions& options, uint64_t id, Client& daemon, ClickHouse& server, CursorFile& file,
       FeedTotals& totals);

  // Forwards all that is committed by now.
  void CatchUp();

 private:
  using Runs = std::map<uint64_t, Run>;  // By id.

  // Returns why the cursor no longer fits the store or the server, or nothing if it still does.
  std::optional<std::string_view> FindCursorProblem(const Runs& listed);
  void StartOver(std::string_view reason);
  Runs ListRuns();
  // Returns false, having sent nothing, if the store ends before the cursor.
  bool SendRecords();
  void Flush();
  void SendRuns(const Runs& before, const Runs& after);
  void SendRunRows(std::span<const Run> runs);
  void AbandonRemovedRuns(const Runs& listed);
  void PrintMissedRuns(const Runs& listed) const;

  const ForwardOptions& options_;
  const std::vector<Interval> wanted_runs_;
  const std::string record_filter_;  // As flags. It is empty if whole runs are forwarded.
  Client& daemon_;
  CursorFile& file_;
  FeedTotals& totals_;
  Tables tables_;
  ForwardCursor cursor_;
  RecordRows rows_;
  std::set<RunId> runs_in_rows_;
  std::optional<Runs> forwarded_;  // The runs as they were at the last CatchUp.
};

}  // namespace shaderlog::cli
