#include <fcntl.h>
#include <unistd.h>

#include "daemon/analysis/analysis.h"
#include "daemon/query/listings.h"
#include "daemon/query/query.h"
#include "daemon/query/tail.h"
#include "daemon/relay/control.h"
#include "daemon/server/session.h"
#include "daemon/server/steer.h"
#include "daemon/transfer/transfer.h"
#include "proto/convert.h"
#include "proto/convert_analysis.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {
namespace {

constexpr size_t kMaxRequestBytes = 1 * kMiB;

// A new kind of request is closed to other machines until it is listed here.
bool OnlyReads(const pb::Request& request) {
  return request.has_query() || request.has_tail() || request.has_tail_control() || request.has_list_runs() ||
         request.has_list_dispatches() || request.has_list_definitions() || request.has_status() ||
         request.has_analysis() || request.has_export_runs();
}

// A request's filter, applied to the store as it is now.
struct Scope {
  template <typename Terms>
  Scope(const Store& store, Viewer& viewer, const Terms& terms, DefaultRuns default_runs)
      : snapshot(store.runs().Read()),
        criteria(EachFromProto(terms), snapshot, default_runs),
        runs(criteria.ChooseRuns(snapshot)),
        inquiry{store, criteria, viewer} {}

  void CheckConditions() const {
    if (const auto problem = criteria.FindMeaninglessCondition(inquiry.store, runs))
      throw UsageError(*problem);
  }

  Snapshot snapshot;
  Criteria criteria;
  std::vector<RunPointer> runs;
  QueryContext inquiry;
};

class ViewerSession {
 public:
  ViewerSession(const Services& services, Connection& connection)
      : services_(services), store_(services.store), connection_(connection), viewer_(connection.channel) {}

  void Run() {
    pb::Reply welcome;
    welcome.mutable_welcome()->set_store(store_.folder().store_id());
    connection_.channel.Send(welcome);
    for (pb::Request request; connection_.channel.Receive(request);) {
      if (request.ByteSizeLong() > kMaxRequestBytes)
        Fail("a request is over the limit of {} bytes", kMaxRequestBytes);
      if (connection_.remote && !OnlyReads(request)) {
        SendError(connection_.channel, Error("a token for reading can't change or stop anything"));
        continue;
      }
      if (request.has_stop()) return Stop();
      if (request.has_tail_control()) continue;  // It crossed with its tail's end.
      try {
        viewer_.ForgetNotices();
        Answer(request);
        viewer_.SendEnd();
      } catch (const Disconnected&) {
        throw;
      } catch (const Error& error) {
        SendError(connection_.channel, error);
      }
    }
  }

 private:
  void Answer(const pb::Request& request) {
    switch (request.body_case()) {
      case pb::Request::kQuery:
        return Query(request.query());
      case pb::Request::kTail:
        return Tail(request.tail());
      case pb::Request::kListRuns:
        return SendRuns(Scope(store_, viewer_, request.list_runs().filter(), DefaultRuns::kAll).runs);
      case pb::Request::kListDispatches:
        return List(request.list_dispatches(), ListDispatches);
      case pb::Request::kListDefinitions:
        return List(request.list_definitions(), ListDefinitions);
      case pb::Request::kStatus:
        return SendStatus();
      case pb::Request::kSettle:
        return Settle(request.settle());
      case pb::Request::kDeleteRuns:
        return Delete(request.delete_runs());
      case pb::Request::kSteer:
        return SendRuns(Steer(services_, RunsToSteer(request.steer()), FromProto(request.steer().change())));
      case pb::Request::kAnalysis:
        return Analyse(request.analysis());
      case pb::Request::kExportRuns:
        return List(request.export_runs(), ExportRuns);
      case pb::Request::kImportFile:
        return SendRuns(
            ImportRuns(store_, connection_.channel.TakeAttachment(), IdentifyProcess(getpid()), viewer_));
      case pb::Request::kRelay:
        return DirectRelays(request.relay());
      default:
        Fail("this daemon (shaderlog {}) doesn't know that request", SHADERLOG_VERSION);
    }
  }

  void Query(const pb::Query& query) {
    if (!pb::Query::Order_IsValid(query.order())) Fail<UsageError>("--sort: there is no such order");
    const Scope scope(store_, viewer_, query.filter(), DefaultRuns::kLatest);
    scope.CheckConditions();
    QueryOptions options{.order = query.order() == pb::Query::THREAD ? Order::kThread : Order::kTime,
                         .count_only = query.count_only()};
    if (query.has_last()) options.last = query.last();
    AnswerQuery(scope.inquiry, scope.runs, options);
  }

  void Tail(const pb::Tail& tail) {
    const Scope scope(store_, viewer_, tail.filter(), DefaultRuns::kAll);
    TailOptions options{.last = tail.last(), .launch = tail.launch()};
    if (tail.has_after()) options.after = tail.after();
    AnswerTail(scope.inquiry, scope.snapshot, options);
  }

  void List(const pb::Listing& listing, void (*list)(const QueryContext&, std::span<const RunPointer>)) {
    const Scope scope(store_, viewer_, listing.filter(), DefaultRuns::kLatest);
    scope.CheckConditions();
    list(scope.inquiry, scope.runs);
  }

  void Analyse(const pb::Analysis& analysis) {
    const Scope scope(store_, viewer_, analysis.filter(), DefaultRuns::kLatest);
    scope.CheckConditions();
    AnswerQuestion(scope.inquiry, scope.runs, FromProto(analysis));
  }

  void SendRuns(std::span<const RunPointer> runs) {
    for (const RunPointer& stored : runs) viewer_.SendRun(stored->run);
  }

  void SendStatus() {
    pb::Reply reply;
    pb::Status& status = *reply.mutable_status();
    status.set_pid(getpid());
    status.set_software(SHADERLOG_VERSION);
    status.set_socket(services_.socket_path);
    status.set_data_dir(store_.folder().path());
    status.set_started(services_.started);
    status.set_agents(services_.connections.Count(Role::kAgent));
    status.set_viewers(services_.connections.Count(Role::kViewer));
    status.set_relays(services_.connections.Count(Role::kRelay));
    status.set_listen(services_.listen);
    status.set_config(services_.config);
    const Snapshot snapshot = store_.runs().Read();
    status.set_runs(snapshot.runs.size());
    for (const RunPointer& stored : snapshot.runs) status.set_records(status.records() + stored->kept());
    status.set_store_bytes(store_.disk_bytes());
    status.set_max_bytes(store_.limits().max_bytes);
    connection_.channel.Send(reply);
  }

  // Afterwards, no run whose program had gone by now counts as running.
  void EndDepartedRuns() {
    services_.connections.AwaitDeparted();
    services_.claims.EndOrphans(store_);
  }

  void DirectRelays(const pb::RelayControl& request) {
    // Whoever has a link tried may go on to wait for the runs that have ended.
    if (request.has_route() || !request.retry().empty()) EndDepartedRuns();
    ControlRelays(services_.relays, request, connection_.channel);
  }

  void Settle(const std::string& launch) {
    EndDepartedRuns();
    for (const RunPointer& stored : store_.runs().Read().runs) {
      if (stored->run.identity.launch == launch) viewer_.SendRun(stored->run);
    }
  }

  void Delete(const pb::Listing& listing) {
    services_.connections.AwaitDeparted();  // A run whose program has just ended isn't running.
    const Scope scope(store_, viewer_, listing.filter(), DefaultRuns::kAll);
    if (!scope.criteria.filter().NamesRuns()) Fail<UsageError>("--run must say which runs to delete");
    if (!scope.criteria.takes_whole_runs())
      Fail<UsageError>("only whole runs can be deleted: give --run alone");
    for (const RunPointer& stored : scope.runs) {
      if (stored->running() || !services_.relays.IsOwed(*stored)) continue;
      Fail(
          "run {0} has yet to reach {1}; 'shaderlog relay --wait' waits for that, and 'shaderlog relay "
          "--forget --address {1}' gives up",
          static_cast<uint64_t>(stored->run.id), stored->run.identity.relay_to);
    }
    store_.Delete(scope.runs);
    SendRuns(scope.runs);
  }

  std::vector<RunPointer> RunsToSteer(const pb::Steer& steer) {
    services_.connections.AwaitDeparted();
    Scope scope(store_, viewer_, steer.runs(), DefaultRuns::kAll);
    if (!scope.criteria.takes_whole_runs()) Fail<UsageError>("only --run can say which runs to change");
    const bool names_runs = scope.criteria.filter().NamesRuns();
    if (names_runs && scope.runs.size() == 1 && !scope.runs[0]->running())
      Fail("run {} has ended", static_cast<uint64_t>(scope.runs[0]->run.id));
    std::erase_if(scope.runs, [](const RunPointer& stored) { return !stored->running(); });
    if (scope.runs.empty()) Fail("no run is running{}", names_runs ? " among those" : "");
    if (!names_runs) scope.runs = {scope.runs.back()};
    for (const RunPointer& stored : scope.runs) {
      if (!stored->relayed) continue;
      Fail("run {} is relayed from {}; only 'shaderlog set' on that machine can change it",
           static_cast<uint64_t>(stored->run.id), stored->run.identity.host);
    }
    return scope.runs;
  }

  void Stop() {
    connection_.role = Role::kStopper;
    // This copy is left for the process's exit to close, which tells the viewer that all is let go.
    fcntl(connection_.channel.socket().get(), F_DUPFD_CLOEXEC, 0);
    services_.stop();
    viewer_.SendEnd();
  }

  const Services& services_;
  Store& store_;
  Connection& connection_;
  Viewer viewer_;
};

}  // namespace

void ServeViewer(const Services& services, Connection& connection) {
  ViewerSession(services, connection).Run();
}

}  // namespace shaderlog::daemon
