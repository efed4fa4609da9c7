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

// Returns $SHADERLOG_SOCKET, else a path in $XDG_RUNTIME_DIR/shaderlog, else one in a per-user folder in
// /tmp.
std::string DefaultSocketPath();

// Throws a UsageError if the path is too long for a socket.
sockaddr_un SocketAddress(const std::string& path);

// Returns a non-blocking connection to the daemon, which is empty if nothing listens at `path`. Throws if the
// socket can't be used, or if another user's process holds it.
UniqueFd ConnectToDaemon(const std::string& path);

// Returns the id of the process at the other end. Throws unless it runs as the same user as this one.
pid_t CheckPeer(const UniqueFd& socket);

// Sends as many bytes as fit without waiting, and returns their number. Returns nothing if either end is
// closed. `attachment`, if given, is a descriptor that is sent with the first byte.
std::optional<size_t> SendSome(const UniqueFd& socket, std::string_view bytes, int attachment = -1);

// Receives the bytes that are waiting, and returns their number. Returns nothing at the end of the stream. If
// a descriptor came with them, it replaces `attachment`.
std::optional<size_t> ReceiveSome(const UniqueFd& socket, std::span<char> space, UniqueFd& attachment);

}  // namespace shaderlog
