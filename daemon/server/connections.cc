#include "daemon/server/connections.h"

#include <sys/socket.h>

#include <algorithm>

#include "daemon/log.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {

void Connection::Dismiss() {
  dismissed = true;
  shutdown(channel.socket().get(), SHUT_RDWR);
}

void SendError(Channel& channel, const std::exception& error) {
  pb::Reply reply;
  pb::Error& message = *reply.mutable_error();
  message.set_text(error.what());
  if (dynamic_cast<const UsageError*>(&error) != nullptr) message.set_kind(pb::Error::BAD_REQUEST);
  if (dynamic_cast<const VersionMismatch*>(&error) != nullptr) message.set_kind(pb::Error::VERSION_MISMATCH);
  try {
    channel.Send(reply);
  } catch (const Error&) {
    // Nobody is left to tell.
  }
}

void Connections::AcceptWaiting() {
  const std::lock_guard lock(mutex_);
  StartWaiting();
}

void Connections::StartWaiting() {
  if (listener_.fd() < 0) return;
  while (UniqueFd socket = listener_.Accept()) Start(Channel(std::move(socket)), std::nullopt);
}

void Connections::Admit(Channel channel, Access access) {
  const std::lock_guard lock(mutex_);
  Start(std::move(channel), access);
}

void Connections::Start(Channel channel, std::optional<Access> access) {
  const auto is_alike = [&](const auto& entry) { return entry.second.connection.remote == access; };
  if (std::ranges::count_if(slots_, is_alike) == kMaxConnections) {
    SendError(channel, Error(fmt::format("the daemon is at its limit of {} connections", kMaxConnections)));
    return;
  }
  Slot& slot = slots_.try_emplace(++last_id_, std::move(channel), access).first->second;
  try {
    slot.thread = std::thread(&Connections::Serve, this, last_id_, std::ref(slot.connection));
  } catch (const std::system_error& error) {
    SendError(slot.connection.channel,
              Error(fmt::format("the daemon can't start a thread: {}", error.what())));
    slots_.erase(last_id_);
  }
}

void Connections::Serve(uint64_t id, Connection& connection) {
  try {
    handler_(connection);
  } catch (const Disconnected&) {
    // The usual end.
  } catch (const std::exception& error) {
    LogWarning("closing a connection: {}", error.what());
    SendError(connection.channel, error);
  }
  std::unique_lock lock(mutex_);
  std::thread previous = std::exchange(finished_, std::move(slots_.at(id).thread));
  slots_.erase(id);
  last_ended_ = Clock::now();
  ended_.notify_all();
  lock.unlock();
  if (previous.joinable()) previous.join();
}

void Connections::Close() {
  std::unique_lock lock(mutex_);
  listener_.Close();
  for (auto& [id, slot] : slots_) {
    Connection& connection = slot.connection;
    // A program that has already died is still salvaged.
    if (connection.remote || (connection.role != Role::kStopper && !connection.channel.PeerHungUp()))
      connection.Dismiss();
  }
  ended_.wait(lock, [&] { return slots_.empty(); });
  if (finished_.joinable()) finished_.join();
}

std::vector<uint64_t> Connections::FindDeparted() {
  StartWaiting();  // A short program can be gone before it is accepted.
  std::vector<uint64_t> ids;
  for (const auto& [id, slot] : slots_) {
    const Role role = slot.connection.role;
    if ((role == Role::kUnknown || role == Role::kAgent) && slot.connection.channel.PeerHungUp())
      ids.push_back(id);
  }
  return ids;
}

bool Connections::HasDeparted() {
  const std::lock_guard lock(mutex_);
  return !FindDeparted().empty();
}

void Connections::AwaitDeparted() {
  std::unique_lock lock(mutex_);
  for (const uint64_t id : FindDeparted()) ended_.wait(lock, [&] { return !slots_.contains(id); });
}

uint32_t Connections::Count(Role role) const {
  const std::lock_guard lock(mutex_);
  return static_cast<uint32_t>(
      std::ranges::count_if(slots_, [&](const auto& entry) { return entry.second.connection.role == role; }));
}

Clock::time_point Connections::idle_since() const {
  const std::lock_guard lock(mutex_);
  return slots_.empty() ? last_ended_ : Clock::time_point::max();
}

}  // namespace shaderlog::daemon
