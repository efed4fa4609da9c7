#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "lib/client/subscription.h"
#include "viewer-cli/render/record_printer.h"

namespace shaderlog::cli {

// Prints a subscription's records as they come. If it falls behind, it skips to the newest and says how many
// it left out. Errors are printed all the same.
//
// The backlog is in three places. The daemon counts the part that it has yet to send. This class drops and
// counts the part that is on its way, and the rest of the batch in hand.
//
// The subscription and the output must outlive it. Not thread-safe.
class LivePrinter {
 public:
  struct Skipping {
    bool on_terminal = false;
    bool on_pipe = false;    // Or a socket. Only a slow reader counts there, and not a flood by itself.
    bool of_errors = false;  // If they alone are too many to keep up with.
  };

  LivePrinter(client::Subscription& subscription, Output& out, const RecordStyle& style, Skipping skipping);

  // Shows only the first findings of each site, and starts afresh when a run's capture filter changes. A
  // terminal gets one, and any other output as many as the run keeps of one command. It shows none of the
  // records of --outputs.
  void ThinFindings() { thins_findings_ = true; }

  // Waits for a reply, and returns it. If it has records, they are taken out and printed. Returns nothing at
  // the deadline, or once the descriptor `wake` is readable.
  std::optional<Reply> Receive(int wake, Clock::time_point deadline = Channel::kNever);
  // The same after Subscription::Finish. Returns nothing at the end.
  std::optional<Reply> Next();
  // Prints all that it holds back. Call it last.
  void EndSkip();

  bool has_skipped() const { return has_skipped_; }

 private:
  void Print(Reply& reply);
  void NoteRun(const Run& run);
  Records Thinned(const Records& records);
  void PrintRecords(Records records);
  void Drop(const Records& records, Row first);
  // Writes the text if there is enough, and returns whether the output is still in time.
  bool Pace(size_t enough_bytes);

  client::Subscription& subscription_;
  Output& out_;
  RecordPrinter printer_;
  const bool may_skip_;
  const bool may_skip_errors_;

  // On a terminal, the time spent on records since there was nothing left to print. On a pipe, how far the
  // time spent waiting for it has recently exceeded the time spent on all else.
  Clock::duration lag_{};
  Clock::time_point paced_ = Clock::now();
  bool has_caught_up_ = false;  // The last reply said that the daemon had sent all that it had.

  struct ShownFindings {
    uint64_t limit = kDefaultMaxFindings;
    uint64_t filter_request = 0;  // That of the run's latest FilterChange.
    std::map<SiteId, uint64_t> counts;
  };
  bool thins_findings_ = false;
  std::map<RunId, ShownFindings> shown_findings_;

  bool is_skipping_ = false;
  uint64_t skipped_ = 0;
  std::deque<std::string> newest_;  // The last lines that were dropped, which are printed when the skip ends.
  bool skip_had_errors_ = false;
  bool has_skipped_ = false;
};

}  // namespace shaderlog::cli
