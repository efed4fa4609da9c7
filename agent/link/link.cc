#include "agent/link/link.h"

#include <poll.h>
#include <sys/socket.h>

#include <atomic>

#include "agent/link/process_safety.h"
#include "lib/config/launch_report.h"
#include "lib/ipc/framing.h"
#include "lib/ipc/socket.h"
#include "lib/record/limits.h"

namespace shaderlog::agent {
namespace {

// How full the outbox may get with each kind of message, so that the small and vital ones find room.
size_t RoomForRecords(const Outbox& outbox) { return outbox.capacity() / 8 * 6; }
size_t RoomForCommands(const Outbox& outbox) { return outbox.capacity() / 8 * 7; }
// Whatever modules add to that, they leave this much.
constexpr size_t kVitalBytes = 2 * kMiB;
static_assert(ModuleQueue::ShareOf(kOutboxBytes) == kMaxModuleBytes);

constexpr std::string_view kModulesTooFast = "the program made them faster than the daemon took them";

constexpr std::chrono::milliseconds kFirstRetry{10};

// Set when a link times out, and cleared by the daemon's next answer. All links share it, so that
// a program with many devices waits once.
std::atomic<bool> daemon_is_silent = false;

// `shaderlog run` gives the daemon the route itself, and keeps the token from the program.
std::optional<Route> RouteToOffer(const AgentOptions& options) {
  if (options.address.empty() || !options.launch.empty()) return std::nullopt;
  try {
    return FindRoute(options.address, Access::kWrite);
  } catch (const UsageError& error) {
    PrintNoticeOnce(
        fmt::format("{}; unless the daemon has a token already, the run waits there for one", error.what()));
    return std::nullopt;
  }
}

}  // namespace

// One connection's traffic: the Hello, then after the Welcome all the definitions, then the outbox.
class Link::Connection {
 public:
  Connection(Link& link, const PrivateFd& socket)
      : link_(link), socket_(socket), watcher_(socket_, link.has_work_), ahead_(link.hello_) {}

  // Returns when either end has hung up, or the link is stopping.
  void Run() {
    while (true) {
      const std::optional<bool> has_more = Send();
      // A refusal may be waiting behind a failed send.
      if (!Receive() || !has_more || !AwaitWork(*has_more)) return;
    }
  }

 private:
  // Returns false instead if the link is stopping.
  bool AwaitWork(bool has_more) {
    std::optional<Clock::time_point> deadline;
    {
      const MutexLock lock(link_.mutex_);
      if (link_.stopping_) return false;
      link_.timeout_.Tick();
      if (!link_.outbox_.empty()) deadline = Clock::now() + kTickInterval;
    }
    if (has_more) {
      pollfd wait{socket_.get().get(), POLLIN | POLLOUT};
      poll(&wait, 1, kTickInterval.count());  // Not for ever, since the program may replace the socket.
    } else {
      watcher_.Arm();
      link_.has_work_->Wait(deadline);
    }
    return true;
  }

  // Only this thread acknowledges messages, so the result stays valid after the lock is released.
  std::string_view Unsent() {
    if (!ahead_.empty() || !welcomed_) return ahead_;
    const MutexLock lock(link_.mutex_);
    ahead_ = link_.outbox_.TakeReferences();
    return ahead_.empty() ? link_.outbox_.Unsent() : std::string_view(ahead_);
  }

  // Sends what the socket takes at once. Returns whether there is more, or nothing if the daemon has gone.
  std::optional<bool> Send() {
    const std::string_view bytes = Unsent();
    if (bytes.empty()) return false;

    const std::optional<size_t> sent =
        SendSome(socket_.get(), bytes, is_first_ ? link_.shared_.file().get() : -1);
    if (!sent) return std::nullopt;
    if (*sent == 0) return true;
    is_first_ = false;

    const MutexLock lock(link_.mutex_);
    link_.NoteProgress();
    if (!ahead_.empty()) {
      ahead_.erase(0, *sent);
    } else {
      link_.outbox_.MarkSent(*sent);
    }
    return true;
  }

  // Returns false if the daemon has gone.
  bool Receive() {
    UniqueFd unexpected;
    const std::optional<size_t> received = ReceiveSome(socket_.get(), frames_.Space(), unexpected);
    if (!received) return false;
    frames_.Received(*received);
    while (const std::optional<std::string_view> message = frames_.Next()) {
      const DaemonReply reply = DecodeReply(*message);
      if (reply.error) Fail("the daemon at {} refused this program: {}", link_.socket_path_, *reply.error);
      if (reply.is_welcome) Reopen();
      link_.Answer(reply);
      link_.Accept(reply);
    }
    return true;
  }

  void Reopen() {
    welcomed_ = true;
    for (const DefinitionList& list : link_.owner_.definitions().Since({})) {
      const std::string body = EncodeBody(list);
      ahead_ += NumberedHeader(0, body.size()) + body;
    }
    link_.Flush();
  }

  Link& link_;
  const PrivateFd& socket_;
  SocketWatcher watcher_;
  FrameReader frames_;
  std::string ahead_;     // What has to be sent ahead of the outbox.
  bool is_first_ = true;  // The shared memory goes along with the first byte.
  bool welcomed_ = false;
};

Link::Link(const AgentOptions& options, const RunIdentity& identity, const SharedRegion& shared, Owner owner)
    : socket_path_(options.socket),
      run_uuid_(identity.uuid),
      hello_(EncodeHello(identity, RouteToOffer(options))),
      on_full_(options.on_full),
      sends_modules_(identity.modules == ModulePolicy::kKeep),
      shared_(shared),
      owner_(std::move(owner)),
      outbox_(shared.outbox(), shared.header().outbox),
      thread_(StartThread("shaderlog-link", [this] { KeepConnected(); })) {
  if (!IsForkedChild()) ReportToLaunch(LaunchEvent::kRunBegan, run_uuid_);
  const MutexLock lock(mutex_);
  while (!welcomed_ && attempts_ == 0) {
    if (!WaitForDaemon()) break;
  }
}

Link::~Link() {
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
    if (socket_) shutdown(socket_->get().get(), SHUT_RDWR);  // The thread may be waiting for room in it.
  }
  Flush();
  changed_.NotifyAll();
  thread_.join();
}

void Link::Define(const DefinitionList& definitions) { Enqueue(EncodeBody(definitions)); }

void Link::Notify(const Notice& notice) {
  // The run may have no room left for the notice.
  if (notice.kind == "capture") ReportToLaunch(LaunchEvent::kUncaptured, run_uuid_, notice.text);
  Enqueue(EncodeBody(notice));
}

void Link::Report(const FilterChange& change) { Enqueue(EncodeBody(change)); }

void Link::ReportWorking(uint64_t request) { Enqueue(EncodeWorking(request)); }

void Link::Report(const RunCounters& counters) {
  const MutexLock lock(mutex_);
  if (closed_) return;
  latest_counters_ = EncodeBody(counters);
  MoveBacklog();
}

void Link::SendModule(uint64_t hash, std::span<const uint32_t> code) {
  if (!sends_modules_ || code.empty() || IsForkedChild()) return;
  const MutexLock lock(mutex_);
  if (closed_ || !module_hashes_.insert(hash).second) return;
  if (const size_t limit = ModuleQueue::ShareOf(outbox_.capacity()); code.size_bytes() > limit) {
    SayModulesAreLeftOut(fmt::format("they are over the limit of {}", FormatSize(limit)));
  } else {
    QueueModule(hash, AsBytes(code));
  }
  if (closed_) return;
  MoveBacklog();
  Flush();
}

void Link::QueueModule(uint64_t hash, std::string_view code) {
  try {
    std::string body;
    {
      const MutexUnlock unlock(mutex_);
      body = EncodeModule(hash, code);
    }
    if (!closed_ && !modules_.Add(std::move(body), outbox_.capacity() / 2))
      SayModulesAreLeftOut(kModulesTooFast);
  } catch (const std::bad_alloc&) {
    if (!closed_) SayModulesAreLeftOut("the program ran out of memory");  // The shader can log all the same.
  }
}

void Link::SendCommands(std::span<const Command> commands) {
  while (!commands.empty()) {
    const std::string body = EncodeSomeCommands(commands);
    const MutexLock lock(mutex_);
    if (WaitForRoom(body, RoomForCommands(outbox_))) Append(body);
  }
}

bool Link::SendRecords(std::string_view body, const std::function<void(uint64_t)>& mark_taken) {
  const MutexLock lock(mutex_);
  const bool accepted = WaitForRoom(body, RoomForRecords(outbox_));
  mark_taken(outbox_.next_sequence());
  if (accepted) Append(body, /*has_records=*/true);
  return accepted;
}

void Link::Flush() {
  if (!IsForkedChild()) has_work_->Set();  // The parent's thread may have held its lock.
}

void Link::Close(RunState state, const RunCounters& counters) {
  const MutexLock lock(mutex_);
  if (closed_) return;
  closed_ = true;
  latest_counters_ = EncodeGoodbye(state, counters);
  MoveBacklog();
  // A daemon that started a moment ago gets one last chance.
  const uint64_t attempts = attempts_;
  if (!has_daemon_) NoteProgress();
  Flush();
  changed_.NotifyAll();
  while (!outbox_.empty() && (has_daemon_ || attempts_ == attempts)) {
    if (WaitForDaemon()) continue;
    ReportDisconnected(fmt::format("the daemon at {} wasn't answering", socket_path_));
    PrintNoticeOnce(
        fmt::format("the daemon at {} isn't answering, so the end of this run may be missing", socket_path_));
    break;
  }
}

void Link::Enqueue(std::string body) {
  const MutexLock lock(mutex_);
  if (closed_) return;
  backlog_.push_back(std::move(body));
  MoveBacklog();
  Flush();
}

void Link::MoveBacklog() {
  for (; !backlog_.empty(); backlog_.pop_front()) {
    if (outbox_.SizeWith(backlog_.front()) > outbox_.capacity()) return;
    Append(backlog_.front());
  }
  if (outbox_.empty()) NoteProgress();  // As in Append.
  // Once the run is closed, no more records need room, and the goodbye mustn't wait.
  const size_t capacity = outbox_.capacity();
  if (!IsForkedChild())
    modules_.MoveTo(outbox_, closed_ ? capacity : ModuleQueue::ShareOf(capacity), capacity - kVitalBytes);
  if (closed_ && modules_.DropWaiting()) {
    SayModulesAreLeftOut(kModulesTooFast);
    return MoveBacklog();
  }
  // Counters stop short of the end, which is kept for definitions, notices and the goodbye.
  const size_t limit = closed_ ? capacity : LimitFor(RoomForCommands(outbox_)) + kMiB;
  if (!latest_counters_ || outbox_.SizeWith(*latest_counters_) > limit) return;
  Append(*latest_counters_);
  latest_counters_.reset();
}

void Link::Append(std::string_view body, bool has_records) {
  if (IsForkedChild()) return;          // An inherited outbox is still the parent's memory.
  if (outbox_.empty()) NoteProgress();  // The daemon owed us nothing until now.
  outbox_.Append(body, has_records);
}

size_t Link::LimitFor(size_t share) const {
  return std::min(share + modules_.bytes_in_outbox(), outbox_.capacity() - kVitalBytes);
}

void Link::SayModulesAreLeftOut(std::string_view why) {
  const Notice notice{"modules", fmt::format("some shaders' modules aren't stored: {}", why)};
  if (module_notices_.insert(notice.text).second) backlog_.push_back(EncodeBody(notice));
}

bool Link::HasRoom(std::string_view body, size_t share) const {
  // In the smallest outbox, the largest batch is over the limit by itself.
  const bool is_alone = outbox_.size() == modules_.bytes_in_outbox();
  return !closed_ && backlog_.empty() &&
         outbox_.SizeWith(body) <= (is_alone ? outbox_.capacity() : LimitFor(share));
}

bool Link::WaitForRoom(std::string_view body, size_t share) {
  if (!HasRoom(body, share) && on_full_ == OnFull::kWait) {
    Flush();
    while (!HasRoom(body, share) && !closed_ && has_daemon_) {
      if (!WaitForDaemon()) break;
    }
  }
  return HasRoom(body, share);
}

bool Link::WaitForDaemon() {
  timeout_.Tick();
  if (timeout_.has_run_out()) daemon_is_silent = true;
  if (daemon_is_silent) return false;
  changed_.WaitUntil(mutex_, timeout_.next_tick());
  return true;
}

void Link::ReportDisconnected(std::string reason) {
  if (reason == disconnected_reason_) return;
  disconnected_reason_ = std::move(reason);
  ReportToLaunch(LaunchEvent::kDisconnected, run_uuid_, disconnected_reason_);
}

void Link::KeepConnected() {
  const LivenessLock liveness(shared_);
  auto pause = kFirstRetry;
  while (true) {
    TryToConnect();
    const MutexLock lock(mutex_);
    socket_.reset();
    ++attempts_;
    timeout_.Tick();
    pause = welcomed_ && has_daemon_ ? kFirstRetry : std::min(2 * pause, kTickInterval);
    welcomed_ = false;
    changed_.NotifyAll();
    const bool was_closed = closed_;
    const Clock::time_point next_attempt = Clock::now() + pause;
    while (!stopping_ && closed_ == was_closed) {
      if (!changed_.WaitUntil(mutex_, next_attempt)) break;
    }
    if (stopping_ || (closed_ && outbox_.empty())) return;
  }
}

void Link::TryToConnect() {
  if (IsForkedChild()) return;
  try {
    if (!shared_.file() && !std::exchange(has_lost_memory_file_, true)) {
      Notify(
          {"durability",
           "the program has closed shaderlog's descriptors; capture goes on, but if the daemon restarts and "
           "the program is then killed, the records of its last moments will be missing"});
    }
    UniqueFd socket = ConnectToDaemon(socket_path_);
    const MutexLock lock(mutex_);
    if (socket) {
      has_daemon_ = true;
      const PrivateFd& connected = socket_.emplace(std::move(socket));
      {
        const MutexUnlock unlock(mutex_);
        Connection(*this, connected).Run();
      }
      const bool is_done = stopping_ || (closed_ && outbox_.empty());
      if (!is_done) ReportDisconnected(fmt::format("the daemon at {} had hung up", socket_path_));
      return;
    }
    ReportDisconnected(fmt::format("there was no daemon at {}", socket_path_));
    if (attempts_ == 0) {
      PrintNoticeOnce(
          fmt::format("no daemon at {}, so shader logs aren't being stored; start shaderlogd, or use "
                      "'shaderlog run -- PROGRAM'",
                      socket_path_));
    }
  } catch (const std::exception& error) {
    PrintNoticeOnce(error.what());
    const MutexLock lock(mutex_);
    has_daemon_ = false;
    ReportDisconnected(error.what());
  }
}

void Link::Answer(const DaemonReply& reply) {
  try {
    if (reply.filter_change) return owner_.change_filter(*reply.filter_change);
    if (reply.request != 0) Fail("shaderlog {} has no such request", SHADERLOG_VERSION);
  } catch (const Error& error) {
    // A daemon that doesn't number its requests wouldn't know this answer.
    if (reply.request != 0) Enqueue(EncodeDeclined(reply.request, error.what()));
  }
}

void Link::Accept(const DaemonReply& reply) {
  const MutexLock lock(mutex_);
  daemon_is_silent = false;
  outbox_.Acknowledge(reply.committed);
  modules_.Acknowledge(reply.committed);
  if (reply.is_welcome) {
    outbox_.Rewind(reply.reads_outbox);
    welcomed_ = true;
    if (!disconnected_reason_.empty()) ReportToLaunch(LaunchEvent::kConnected, run_uuid_);
    disconnected_reason_.clear();
  }
  NoteProgress();
  const size_t before = outbox_.size();
  MoveBacklog();
  if (outbox_.size() != before) Flush();
  changed_.NotifyAll();
}

}  // namespace shaderlog::agent
