#include "tests/daemon/local_clients.h"

#include <poll.h>

#include "daemon/analysis/analysis.h"
#include "daemon/query/listings.h"
#include "daemon/query/query.h"
#include "daemon/query/tail.h"
#include "daemon/transfer/transfer.h"

namespace shaderlog::daemon {
namespace {

class ScriptedControls : public TailControlSource {
 public:
  ScriptedControls(const Answer& answer, std::deque<LocalViewer::Step> steps)
      : answer_(answer), steps_(std::move(steps)) {}

  std::optional<TailControl> Receive(Clock::time_point deadline, int wake) override {
    pollfd woken{wake, POLLIN};
    while (deadline == Clock::time_point::max() && poll(&woken, 1, 0) == 0) {
      if (steps_.empty()) return TailControl::kFinish;
      const std::optional<TailControl> control = steps_.front()(answer_);
      steps_.pop_front();
      if (control) return control;
    }
    return std::nullopt;
  }

 private:
  const Answer& answer_;
  std::deque<LocalViewer::Step> steps_;
};

}  // namespace

LocalAgent::LocalAgent(Store& store, WorkerPool& workers, const RunIdentity& identity)
    : ingestor_(store, workers, store.OpenRun(identity, {})) {
  sent = ingestor_.stored().sequence;
  pb::AgentMessage definitions = MessageOf(SampleList());
  ingestor_.Add(definitions);
}

void LocalAgent::Deliver(pb::AgentMessage& message) {
  ingestor_.Add(message);
  if (ingestor_.full()) ingestor_.Commit();
}

Answer LocalViewer::Ask(const Request& request) {
  if (const auto* tail = std::get_if<TailRequest>(&request)) return Follow(*tail, {});
  AnswerSink sink;
  QueryContext context(store_, workers_, sink);
  if (const auto* query = std::get_if<QueryRequest>(&request)) {
    AnswerQuery(context, *query);
  } else if (const auto* listing = std::get_if<ListRequest>(&request)) {
    AnswerListing(context, *listing);
  } else if (const auto* question = std::get_if<Question>(&request)) {
    AnswerQuestion(context, *question);
  } else {
    AnswerExport(context, std::get<ExportRequest>(request));
  }
  return std::move(sink.answer);
}

Answer LocalViewer::Follow(const TailRequest& request, std::deque<Step> steps) {
  AnswerSink sink;
  QueryContext context(store_, workers_, sink);
  ScriptedControls controls(sink.answer, std::move(steps));
  AnswerTail(context, request, controls);
  return std::move(sink.answer);
}

}  // namespace shaderlog::daemon
