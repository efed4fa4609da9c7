// The Unix socket between the daemon and its clients. Nothing here raises SIGPIPE.
#pragma once

#include <sys/types.h>
#include <sys/un.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lib/base/file.h"

namespace shaderlog {

// $SHADERLOG_SOCKET, else under $XDG_RUNTIME_DIR/shaderlog, else in a per-user folder under /tmp.
std::string DefaultSocketPath();

// Throws a UsageError if the path is too long for a socket.
sockaddr_un SocketAddress(const std::string& path);

// A non-blocking connection to the daemon, or none if nothing listens there.
// Throws if the socket can't be used, or another user's process holds it.
UniqueFd ConnectToDaemon(const std::string& path);

// The process at the other end. Throws unless it runs as the same user as this one.
pid_t CheckPeer(const UniqueFd& socket);

// Sends what fits without waiting, and returns how much that was; nothing if the peer has gone.
// `attachment`, if given, is a descriptor that travels with the first byte.
std::optional<size_t> SendSome(const UniqueFd& socket, std::string_view bytes, int attachment = -1);

// Receives what is there without waiting, and returns how much that was; nothing at the end of the stream.
// A descriptor that came along replaces `attachment`.
std::optional<size_t> ReceiveSome(const UniqueFd& socket, std::span<char> space, UniqueFd& attachment);

}  // namespace shaderlog
