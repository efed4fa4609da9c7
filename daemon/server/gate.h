// Where connections from other machines arrive. Until one has shown a token, it has no thread, little memory
// and little time, and counts against no limit but that on strangers.
#pragma once

#include <functional>
#include <list>
#include <string>
#include <thread>
#include <vector>

#include "daemon/server/gate_options.h"
#include "daemon/server/tokens.h"
#include "lib/net/tcp.h"
#include "lib/net/tls.h"

namespace shaderlog::daemon {

// All that can go wrong in setting up a gate, so that it does before the daemon has started.
struct Gateway {
  // `options.listen` is set.
  explicit Gateway(const GateOptions& options);

  TlsIdentity identity;
  Tokens tokens;
  HostPort address;
  std::vector<UniqueFd> sockets;
};

class Gate {
 public:
  static constexpr size_t kMaxStrangers = 256;
  static constexpr size_t kMaxHelloBytes = 4096;

  // Runs on the gate's thread, with a connection that is past its Hello.
  using Admit = std::function<void(Channel, Access)>;

  Gate(const Gateway& gateway, Admit admit);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

 private:
  struct Stranger {
    Channel channel;
    TlsSession* handshake;  // The channel's, until that is over.
    std::string peer, network;
    Clock::time_point deadline;
    short events;
  };

  void Run();
  void AcceptSome(const UniqueFd& listener);
  void MakeRoom();
  // Returns whether the gate is done with it.
  bool Advance(Stranger& stranger);
  void LogRefusal(std::string_view peer, std::string_view reason);

  const Gateway& gateway_;
  const Admit admit_;
  std::list<Stranger> strangers_;  // Oldest first.
  Clock::time_point quiet_until_;
  uint64_t unlogged_ = 0;
  Doorbell stop_;
  std::thread thread_;
};

}  // namespace shaderlog::daemon
