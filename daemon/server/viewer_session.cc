#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "daemon/analysis/analysis.h"
#include "daemon/query/listings.h"
#include "daemon/query/query.h"
#include "daemon/query/tail.h"
#include "daemon/server/filter_change.h"
#include "daemon/server/session.h"
#include "daemon/transfer/transfer.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {
namespace {

constexpr size_t kMaxRequestBytes = 1 * kMiB;

template <typename... Kinds>
bool IsAnyOf(const Request& request) {
  return (std::holds_alternative<Kinds>(request) || ...);
}

// A new kind of request is closed to other machines until it is listed here.
bool OnlyReads(const Request& request) {
  return IsAnyOf<QueryRequest, TailRequest, ListRequest, Question, ExportRequest, ModuleRequest,
                 StatusRequest>(request);
}

// Returns 0 unless the run crashed, has no signal yet, and the launcher's account explains its end.
uint32_t SignalThatEnded(const StoredRun& stored, const LaunchEnd& end) {
  // The daemon may see a process go before the launcher wakes to note the time.
  constexpr Timestamp kLauncherLag = 1'000'000;
  if (stored.run.state != RunState::kCrashed || stored.run.signal != 0) return 0;
  if (stored.run.identity.pid == end.pid) return end.signal;
  return end.interrupted != 0 && stored.committed_at + kLauncherLag >= end.interrupted ? SIGINT : 0;
}

// Carries replies to a viewer over its connection, and a tail's controls back. Every method throws
// Disconnected once the viewer has gone.
class SocketSink : public ReplySink, public TailControlSource {
 public:
  explicit SocketSink(Channel& channel) : channel_(channel) {}

  void Send(Reply reply) override {
    EncodeReply(std::move(reply), [this](const pb::Reply& message) { channel_.Send(message); });
  }

  void CheckCancelled() const override {
    if (channel_.PeerHungUp()) throw Disconnected();
  }

  std::optional<TailControl> Receive(Clock::time_point deadline, int wake) override {
    pb::Request message;
    if (!channel_.Receive(message, deadline, wake)) return std::nullopt;
    if (!message.has_tail_control()) Fail("a tail is running, and takes only SKIP or FINISH");
    return std::get<TailControl>(DecodeRequest(message));
  }

 private:
  Channel& channel_;
};

class ViewerSession {
 public:
  ViewerSession(const Services& services, Connection& connection)
      : services_(services),
        store_(services.store),
        connection_(connection),
        sink_(connection.channel),
        context_(store_, services.workers, sink_) {}

  void Run() {
    SendWelcome(connection_.channel, store_.folder().store_id());
    pb::Request message;
    while (connection_.role != Role::kStopper) {
      connection_.channel.Receive(message);
      if (message.ByteSizeLong() > kMaxRequestBytes)
        Fail("a request is over the limit of {} bytes", kMaxRequestBytes);
      if (message.has_tail_control()) continue;  // It crossed with its tail's end, and gets no reply.
      try {
        AnswerAndEnd(DecodeRequest(message));
      } catch (const Disconnected&) {
        throw;
      } catch (const Error& error) {
        SendError(connection_.channel, error);
      }
    }
  }

 private:
  void AnswerAndEnd(const Request& request) {
    if (connection_.remote && !OnlyReads(request)) Fail("a token for reading can't change or stop anything");
    context_.ForgetNotices();
    // Otherwise part of a dead program's run could pass for all that it has logged so far.
    if (OnlyReads(request) && !IsAnyOf<StatusRequest, ModuleRequest>(request)) EndDepartedRuns();
    std::visit([this](const auto& body) { this->Answer(body); }, request);
    sink_.Send(End{});
  }

  void Answer(const QueryRequest& request) { AnswerQuery(context_, request); }
  void Answer(const TailRequest& request) { AnswerTail(context_, request, sink_); }
  void Answer(const ListRequest& request) { AnswerListing(context_, request); }
  void Answer(const Question& question) { AnswerQuestion(context_, question); }
  void Answer(const ExportRequest& request) { AnswerExport(context_, request); }
  static void Answer(TailControl) { Fail("no tail is running"); }

  void Answer(ImportRequest) {
    const UniqueFd file = connection_.channel.TakeAttachment();
    context_.SendRuns(ImportRuns(store_, file, IdentifyProcess(getpid()), sink_));
  }

  void Answer(ModuleRequest request) {
    StoredModule reply{request.hash};
    try {
      const std::optional<CheckedModule> module = store_.modules().Read(request.hash);
      if (!module) Fail("it never reached the store, or has been evicted");
      const auto words = static_cast<uint32_t>(module->code().size() / sizeof(uint32_t));
      reply.code = ByteReader(module->code()).Array<uint32_t>(words);
    } catch (const Error& error) {
      reply.problem = error.what();
    }
    sink_.Send(std::move(reply));
  }

  void Answer(StatusRequest) {
    const Snapshot snapshot = store_.runs().Read();
    uint64_t records = 0;
    for (const RunPointer& stored : snapshot.runs) records += stored->kept();
    const std::optional<SystemError> refusal = store_.folder().FindRefusal();
    sink_.Send(DaemonStatus{.pid = static_cast<uint32_t>(getpid()),
                            .software = SHADERLOG_VERSION,
                            .socket = services_.socket_path,
                            .data_dir = store_.folder().path(),
                            .started = services_.started,
                            .agents = services_.connections.Count(Role::kAgent),
                            .viewers = services_.connections.Count(Role::kViewer),
                            .runs = snapshot.runs.size(),
                            .records = records,
                            .store_bytes = store_.disk_bytes(),
                            .max_bytes = store_.limits().max_bytes,
                            .listen = services_.listen,
                            .config = services_.config,
                            .relays = services_.connections.Count(Role::kRelay),
                            .store_problem = refusal ? refusal->what() : ""});
  }

  void Answer(const RelayRequest& request) {
    // A viewer that asks for a connection to be tried may go on to wait for the runs that have ended.
    if (request.route || !request.retry.empty()) EndDepartedRuns();
    Relays& relays = services_.relays;
    if (!request.withhold_modules.empty()) relays.WithholdModules(request.withhold_modules, true);
    if (!request.send_modules.empty()) relays.WithholdModules(request.send_modules, false);
    if (request.route) relays.Use(*request.route);
    if (!request.retry.empty()) relays.Retry(request.retry == "*" ? "" : request.retry);
    if (!request.forget.empty()) relays.Forget(request.forget);
    for (RelayStatus& status : relays.Statuses(request.launch)) sink_.Send(std::move(status));
  }

  void Answer(const SettleRequest& request) {
    EndDepartedRuns();
    for (RunPointer stored : store_.runs().Read().runs) {
      if (stored->run.identity.launch != request.launch) continue;
      if (const uint32_t signal = request.end ? SignalThatEnded(*stored, *request.end) : 0)
        stored = store_.NoteSignal(*stored, signal);
      if (stored) sink_.Send(stored->run);
    }
  }

  void Answer(const DeleteRequest& request) {
    EndDepartedRuns();  // A run whose program has just ended mustn't count as running.
    const Scope scope(store_, request.filter, DefaultRuns::kAll);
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
    context_.SendRuns(scope.runs);
  }

  void Answer(const FilterChangeRequest& request) {
    services_.connections.AwaitDeparted();
    for (auto& run : ChangeCaptureFilter(context_, services_.claims, request.runs, request.change))
      context_.Send(std::move(run));
  }

  void Answer(StopRequest) {
    connection_.role = Role::kStopper;
    // Only the process's exit closes this copy of the socket. The hang-up then tells the viewer that the
    // daemon has let go of its socket and its store.
    fcntl(connection_.channel.socket().get(), F_DUPFD_CLOEXEC, 0);
    services_.stop();
  }

  // Afterwards, no run whose program had gone before the call counts as running.
  void EndDepartedRuns() {
    services_.connections.AwaitDeparted();
    services_.claims.EndOrphans(store_);
  }

  const Services& services_;
  Store& store_;
  Connection& connection_;
  SocketSink sink_;
  QueryContext context_;
};

}  // namespace

void ServeViewer(const Services& services, Connection& connection) {
  ViewerSession(services, connection).Run();
}

}  // namespace shaderlog::daemon
