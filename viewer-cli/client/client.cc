#include "viewer-cli/client/client.h"

#include <cerrno>

#include "lib/base/process.h"
#include "lib/ipc/socket.h"
#include "shaderlog.pb.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

using namespace std::chrono_literals;

// A greeting is awaited this long from a daemon that is suspended...
constexpr auto kGreetingTimeout = 3s;
// ...and this long from one that may be recovering its store, or waiting for its disk.
constexpr auto kLongestGreeting = 120s;
// How long a request may go unanswered before a second connection tells a slow daemon from a stuck one.
constexpr auto kCheckInterval = 1s;

template <typename... Kinds>
bool IsOneOf(const Request& request) {
  return (std::holds_alternative<Kinds>(request) || ...);
}

}  // namespace

Unresponsive::Unresponsive(const std::string& socket)
    : Error(fmt::format("the daemon at {} doesn't answer; is it suspended?", socket)) {}

std::optional<Client> Client::Connect(const Endpoint& endpoint) {
  if (const auto* socket = std::get_if<std::string>(&endpoint)) return ConnectLocally(*socket);
  try {
    return Client(Dial(std::get<Route>(endpoint), Access::kRead));
  } catch (const Unreachable& cause) {
    throw Unresponsive(cause);
  }
}

std::optional<Client> Client::ConnectLocally(const std::string& socket) {
  try {
    UniqueFd connection = ConnectToDaemon(socket);
    if (!connection) return std::nullopt;
    Client client(socket, std::move(connection));
    client.Greet();
    return client;
  } catch (const Disconnected&) {
    return std::nullopt;  // It was on its way out.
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
  while (!channel_.Receive(reply, Clock::now() + kGreetingTimeout)) {
    if (IsSuspended(CheckPeer(channel_.socket())) || Clock::now() - start >= kLongestGreeting)
      throw Unresponsive(socket_);
    ShowUntilNextOutput("waiting for the daemon");
  }
  EraseShownLine();
  if (reply.has_error()) Fail("the daemon at {} refuses: {}", socket_, reply.error().text());
  if (!reply.has_welcome()) Fail("what listens at {} isn't a shaderlog daemon", socket_);
  store_ = reply.welcome().store();
}

void Client::Send(const Request& request) {
  if (IsOneOf<QueryRequest, ListRequest, Question, ExportRequest, ImportRequest>(request))
    progress_.emplace();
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
      PrintNotice(notice->text);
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
    if (progress_) progress_->Advance(records != nullptr ? records->batch.size() : 0);
    if (reply) return reply;
    CheckDaemonLives();
  }
  progress_.reset();
  EraseShownLine();
  return std::nullopt;
}

void Client::AwaitHangUp() {
  try {
    while (Next()) continue;
    // No more checks for life: under a service manager, each would start the next daemon.
    while (true) Receive(Clock::time_point::max());
  } catch (const DaemonGone&) {
    // As hoped.
  }
}

void Client::CheckDaemonLives() const {
  if (socket_.empty()) return;  // TCP's keepalive watches over a server.
  try {
    ConnectLocally(socket_);
  } catch (const Unresponsive&) {
    throw;
  } catch (const Error&) {
    // A refusal is a sign of life too.
  }
}

}  // namespace shaderlog::cli
