#pragma once

#include <set>
#include <span>
#include <string>

#include "daemon/query/reply_sink.h"
#include "daemon/store/store.h"
#include "lib/threads/worker_pool.h"

namespace shaderlog::daemon {

// What the work for one request shares: the store to read, the workers to read it with, and the sink for the
// replies. Only the thread that answers the request may send.
//
// The functions that answer requests all take one. They send every reply but the closing End, which is left
// to their caller. They throw a UsageError if the request is at fault.
class QueryContext {
 public:
  QueryContext(const Store& store, WorkerPool& workers, ReplySink& sink)
      : store_(store), workers_(workers), sink_(sink) {}

  const Store& store() const { return store_; }
  WorkerPool& workers() const { return workers_; }
  void CheckCancelled() const { sink_.CheckCancelled(); }

  void Send(Reply reply) { sink_.Send(std::move(reply)); }
  void SendRuns(std::span<const RunPointer> runs);
  // Sends the definitions that were added or changed since `known`, if there are any.
  void SendDefinitions(RunId run, const Definitions& definitions, const Definitions& known);
  // Sends the run, and then all its definitions in at least one reply.
  void Introduce(const Run& run, const Definitions& definitions);

  // Sends the notice, unless one with the same text has been sent since the last ForgetNotices.
  void SendNotice(const Notice& notice);
  void ForgetNotices() { notices_.clear(); }
  bool has_sent_notices() const { return !notices_.empty(); }

 private:
  const Store& store_;
  WorkerPool& workers_;
  ReplySink& sink_;
  std::set<std::string> notices_;
};

}  // namespace shaderlog::daemon
