#include "daemon/server/connections.h"

#include <algorithm>

#include "daemon/common/log.h"
#include "lib/base/assert.h"
#include "lib/threads/worker_pool.h"

namespace shaderlog::daemon {

void Connections::AcceptWaiting() {
  const MutexLock lock(mutex_);
  StartWaiting();
}

void Connections::StartWaiting() {
  if (!is_accepting_) return;
  while (UniqueFd socket = listener_.Accept()) Start(Channel(std::move(socket)), std::nullopt);
}

void Connections::Admit(Channel channel, Access access, const std::string& token_digest) {
  const MutexLock lock(mutex_);
  Start(std::move(channel), access, token_digest);
}

void Connections::DismissRevoked(const Tokens& tokens) {
  const MutexLock lock(mutex_);
  for (auto& [id, session] : sessions_) {
    Connection& connection = session.connection;
    if (!connection.remote || tokens.AccessOf(connection.token_digest) == connection.remote) continue;
    LogInfo("closing a connection whose token for {} is revoked", kAccessNames[*connection.remote]);
    connection.Dismiss();
  }
}

void Connections::Start(Channel channel, std::optional<Access> access, const std::string& token_digest) {
  const auto is_alike = [&](const auto& entry) { return entry.second.connection.remote == access; };
  const size_t alike = std::ranges::count_if(sessions_, is_alike);
  SHADERLOG_ASSERT(alike <= kMaxConnections);
  if (alike == kMaxConnections) {
    SendError(channel, Error(fmt::format("the daemon is at its limit of {} connections", kMaxConnections)));
    return;
  }
  const uint64_t id = ++last_id_;
  Session& session = sessions_.try_emplace(id, std::move(channel), access, token_digest).first->second;
  try {
    session.thread = std::thread(&Connections::Serve, this, id, std::ref(session.connection));
  } catch (const std::system_error& error) {
    SendError(session.connection.channel,
              Error(fmt::format("the daemon can't start a thread: {}", error.what())));
    sessions_.erase(id);
  }
}

void Connections::Serve(uint64_t id, Connection& connection) {
  NameThisThread("session");
  LogDebug("connection {} opens, from {} machine", id, connection.remote ? "another" : "this");
  try {
    handler_(connection);
  } catch (const Disconnected&) {
    // The usual end.
  } catch (const std::exception& error) {
    LogWarning("closing a connection: {}", error.what());
    SendError(connection.channel, error);
  }
  LogDebug("connection {} closes", id);
  std::thread previous = Remove(id);
  if (previous.joinable()) previous.join();
}

std::thread Connections::Remove(uint64_t id) {
  const MutexLock lock(mutex_);
  std::thread own = std::move(sessions_.at(id).thread);
  SHADERLOG_ASSERT(own.get_id() == std::this_thread::get_id());
  sessions_.erase(id);
  last_ended_ = Clock::now();
  ended_.NotifyAll();
  return std::exchange(finished_, std::move(own));
}

bool Connections::IsReachable() const {
  const MutexLock lock(mutex_);
  return listener_.IsReachable();
}

bool Connections::RestoreListener() {
  const MutexLock lock(mutex_);
  StartWaiting();  // They would be lost with the old socket.
  return listener_.Restore();
}

void Connections::StopAccepting() {
  const MutexLock lock(mutex_);
  is_accepting_ = false;
}

void Connections::Close() {
  const MutexLock lock(mutex_);
  is_accepting_ = false;
  for (auto& [id, session] : sessions_) {
    Connection& connection = session.connection;
    // A dismissed agent isn't salvaged, so the session of one that has already died is left to end by itself.
    if (connection.remote || (connection.role != Role::kStopper && !connection.channel.PeerHungUp()))
      connection.Dismiss();
  }
  while (!sessions_.empty()) ended_.Wait(mutex_);
  if (finished_.joinable()) finished_.join();
}

std::vector<uint64_t> Connections::FindDeparted() {
  StartWaiting();  // A short program can be gone before it is accepted.
  std::vector<uint64_t> ids;
  for (const auto& [id, session] : sessions_) {
    const Role role = session.connection.role;
    if ((role == Role::kUnknown || role == Role::kAgent) && session.connection.channel.PeerHungUp())
      ids.push_back(id);
  }
  return ids;
}

bool Connections::HasDeparted() {
  const MutexLock lock(mutex_);
  return !FindDeparted().empty();
}

void Connections::AwaitDeparted() {
  const MutexLock lock(mutex_);
  for (const uint64_t id : FindDeparted()) {
    while (sessions_.contains(id)) ended_.Wait(mutex_);
  }
}

uint32_t Connections::Count(Role role) const {
  const MutexLock lock(mutex_);
  return static_cast<uint32_t>(std::ranges::count_if(
      sessions_, [&](const auto& entry) { return entry.second.connection.role == role; }));
}

Clock::time_point Connections::idle_since() const {
  const MutexLock lock(mutex_);
  return sessions_.empty() ? last_ended_ : Clock::time_point::max();
}

}  // namespace shaderlog::daemon
