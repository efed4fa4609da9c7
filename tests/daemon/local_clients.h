// An agent and a viewer that use a store in this process, with no socket and no daemon.
#pragma once

#include <deque>
#include <functional>

#include "daemon/ingest/ingestor.h"
#include "daemon/query/query_context.h"
#include "tests/daemon/clients.h"

namespace shaderlog::daemon {

// It commits only when it is full or told to sync, so the commits are the same in every run of a test.
class LocalAgent : public TestAgent {
 public:
  LocalAgent(Store& store, WorkerPool& workers, const RunIdentity& identity);

  void Sync() override { ingestor_.Commit(); }

 private:
  void Deliver(pb::AgentMessage& message) override;

  Ingestor ingestor_;
};

// Gathers replies into an Answer.
class AnswerSink : public ReplySink {
 public:
  void Send(Reply reply) override { answer.Add(std::move(reply)); }
  void CheckCancelled() const override {}

  Answer answer;
};

// Answers the requests that only read the store. What they throw reaches the test unchanged.
class LocalViewer : public TestViewer {
 public:
  // A step sees what a tail has sent so far, and may write to the store or return a control.
  using Step = std::function<std::optional<TailControl>(const Answer&)>;

  LocalViewer(const Store& store, WorkerPool& workers) : store_(store), workers_(workers) {}

  Answer Ask(const Request& request) override;
  // Runs a tail. Each time that it has caught up and would sleep, this takes the next step instead. After the
  // last step, it tells the tail to finish.
  Answer Follow(const TailRequest& request, std::deque<Step> steps);

 private:
  const Store& store_;
  WorkerPool& workers_;
};

}  // namespace shaderlog::daemon
