// How the client library tells its user what is happening. The library itself never prints.
#pragma once

#include <cstdint>
#include <string_view>

#include "lib/base/time.h"

namespace shaderlog::client {

// How far the daemon has got with a request that is taking a while.
struct RequestProgress {
  Clock::duration elapsed{};
  uint64_t records = 0;       // How many records have arrived so far.
  bool is_receiving = false;  // Whether the latest reply held records.
};

// Receives the notices and the progress of clients. Each call is made on the thread that is using the client,
// so a listener that several threads share must be thread-safe. A listener must not call the client.
class Listener {
 public:
  virtual ~Listener() = default;

  // Reports something that the user should know, such as a damaged block or a reconnection. The text may come
  // from the daemon, and can hold any bytes.
  virtual void OnNotice(std::string_view text) = 0;

  // These report slow operations. Each is called repeatedly, and supersedes the previous report.
  //
  // The daemon has accepted a connection, but is slow to greet it.
  virtual void OnWaitingForDaemon() {}
  // A query, a listing, an analysis, an export or an import has taken Client::kProgressDelay or longer.
  virtual void OnRequestProgress(const RequestProgress& /*progress*/) {}
  // The daemon has yet to relay this many records.
  virtual void OnRelayProgress(uint64_t /*records_left*/) {}

  // An operation has ended, so any report of progress is out of date. It is called for quick operations too,
  // but not for one that throws.
  virtual void OnProgressEnd() {}
};

}  // namespace shaderlog::client
