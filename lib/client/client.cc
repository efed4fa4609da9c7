#include "lib/client/client.h"

#include <cerrno>
#include <utility>

#include "lib/base/process.h"
#include "lib/ipc/socket.h"
#include "proto/revision.h"
#include "shaderlog.pb.h"

namespace shaderlog::client {
namespace {

using namespace std::chrono_literals;

// How long to wait for the greeting of a daemon that is suspended.
constexpr auto kSuspendedGreetingTimeout = 3s;
// How long to wait for any other daemon, which may be recovering its store or waiting for its disk.
constexpr auto kGreetingTimeout = 120s;
// How long a request may go unanswered before a second connection tells a slow daemon from a stuck one.
constexpr auto kCheckInterval = 1s;
constexpr auto kProgressInterval = 250ms;

template <typename... Kinds>
bool IsOneOf(const Request& request) {
  return (std::holds_alternative<Kinds>(request) || ...);
}

}  // namespace

Unresponsive::Unresponsive(const std::string& socket)
    : Error(fmt::format("the daemon at {} doesn't answer; is it suspended?", socket)) {}

std::optional<Client> Client::Connect(const Endpoint& endpoint, Listener& listener) {
  if (const auto* socket = std::get_if<std::string>(&endpoint)) return ConnectLocally(*socket, listener);
  try {
    return Client(Dial(std::get<Route>(endpoint), Access::kRead), listener);
  } catch (const Unreachable& cause) {
    throw Unresponsive(cause);
  }
}

std::optional<Client> Client::ConnectLocally(const std::string& socket, Listener& listener) {
  try {
    UniqueFd connection = ConnectToDaemon(socket);
    if (!connection) return std::nullopt;
    Client client(socket, std::move(connection), listener);
    client.Greet();
    return client;
  } catch (const Disconnected&) {
    return std::nullopt;  // The daemon was exiting.
  } catch (const SystemError& error) {
    if (error.code() == EAGAIN) throw Unresponsive(socket);  // Its queue of connections is full.
    throw;
  }
}

void Client::Greet() {
  pb::Hello hello;
  hello.set_protocol(kProtocolVersion);
  hello.set_software(SHADERLOG_VERSION);
  try {
    channel_.Send(hello);
  } catch (const Disconnected&) {
    // It may have left a refusal to read.
  }
  pb::Reply reply;
  const Clock::time_point start = Clock::now();
  bool has_waited = false;
  while (!channel_.Receive(reply, Clock::now() + kSuspendedGreetingTimeout)) {
    if (IsSuspended(CheckPeer(channel_.socket())) || Clock::now() - start >= kGreetingTimeout)
      throw Unresponsive(socket_);
    listener_->OnWaitingForDaemon();
    has_waited = true;
  }
  // Otherwise the listener may be showing the progress of a request on another connection.
  if (has_waited) listener_->OnProgressEnd();
  if (reply.has_error()) Fail("the daemon at {} refuses: {}", socket_, reply.error().text());
  if (!reply.has_welcome()) Fail("what listens at {} isn't a shaderlog daemon", socket_);
  store_ = reply.welcome().store();
  revision_ = reply.welcome().revision();
}

bool Client::Understands(const Request& request) const { return RevisionFor(request).number <= revision_; }

void Client::CheckUnderstood(const Request& request) const {
  const Revision needed = RevisionFor(request);
  if (needed.number <= revision_) return;
  if (socket_.empty()) Fail("the server's shaderlogd is too old for {}", needed.feature);
  Fail("the daemon is too old for {}; after 'shaderlog daemon stop', the next command starts this version's",
       needed.feature);
}

void Client::Send(const Request& request) {
  CheckUnderstood(request);
  if (IsOneOf<QueryRequest, ListRequest, Question, ExportRequest, ImportRequest>(request)) {
    const Clock::time_point now = Clock::now();
    progress_ = Progress{now, now + kProgressDelay};
  }
  const auto* with_file = std::get_if<ImportRequest>(&request);
  pb::Request message;
  EncodeRequest(request, message);
  try {
    channel_.Send(message, with_file != nullptr ? with_file->file : -1);
  } catch (const Disconnected&) {
    // Receive reports it, after the replies that are still to be read.
  }
}

std::optional<Reply> Client::Receive(Clock::time_point deadline, int wake) {
  try {
    for (pb::Reply message; channel_.Receive(message, deadline, wake);) {
      Reply reply = DecodeReply(message);
      const Notice* notice = std::get_if<Notice>(&reply);
      if (notice == nullptr) return reply;
      has_had_notices_ |= notice->kind != "filter";
      if (!progress_ || heard_.insert(notice->text).second) listener_->OnNotice(notice->text);
    }
    return std::nullopt;
  } catch (const Disconnected&) {
    throw DaemonGone();
  }
}

std::optional<Reply> Client::Next() {
  while (true) {
    std::optional<Reply> reply = Receive(Clock::now() + kCheckInterval);
    if (reply && std::holds_alternative<End>(*reply)) break;
    const Records* records = reply ? std::get_if<Records>(&*reply) : nullptr;
    AdvanceProgress(records != nullptr ? records->batch.size() : 0);
    if (reply) return reply;
    CheckDaemonLives();
  }
  if (std::exchange(progress_, std::nullopt)) listener_->OnProgressEnd();
  return std::nullopt;
}

void Client::AwaitHangUp() {
  try {
    while (Next()) continue;
    // Next would keep opening connections, and under a service manager each would start a new daemon.
    while (true) Receive(Clock::time_point::max());
  } catch (const DaemonGone&) {
    // This is the hang-up that the caller is waiting for.
  }
}

void Client::AdvanceProgress(uint64_t new_records) {
  if (!progress_) return;
  progress_->records += new_records;
  const Clock::time_point now = Clock::now();
  if (now < progress_->next_report) return;
  progress_->next_report = now + kProgressInterval;
  listener_->OnRequestProgress({now - progress_->start, progress_->records, new_records != 0});
}

void Client::CheckDaemonLives() const {
  if (socket_.empty()) return;  // TCP's keepalive detects a dead server.
  try {
    ConnectLocally(socket_, *listener_);
  } catch (const Unresponsive&) {
    throw;
  } catch (const Error&) {
    // A daemon that refuses is alive.
  }
}

}  // namespace shaderlog::client
