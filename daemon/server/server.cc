#include "daemon/server/server.h"

#include <fcntl.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <csignal>

#include "daemon/log.h"
#include "daemon/server/gate.h"
#include "daemon/server/session.h"

namespace shaderlog::daemon {
namespace {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

constexpr std::chrono::seconds kTick{1};

// One connection's thread can't feed more.
unsigned WorkerCount() { return std::clamp(std::thread::hardware_concurrency(), 1U, 8U); }

// `how` is SIG_BLOCK or SIG_UNBLOCK.
void MaskStopSignals(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(how, &signals, nullptr);
}

// The main thread's work: accepting, signals and upkeep.
class Server {
 public:
  Server(const ServerOptions& options, Listener& listener, const std::optional<Gateway>& gateway,
         Store& store)
      : options_(options),
        relays_(store),
        services_{store,
                  connections_,
                  claims_,
                  relays_,
                  [this](std::function<void()> task) { asio::post(workers_, std::move(task)); },
                  [this] { asio::post(events_, [this] { Stop("a viewer asked"); }); },
                  listener.path(),
                  gateway ? gateway->address.ToString() : "",
                  options.config,
                  Now()},
        connections_(listener, [this](Connection& connection) { ServeConnection(services_, connection); }),
        arrivals_(events_, fcntl(listener.fd(), F_DUPFD_CLOEXEC, 0)) {
    if (gateway) gate_.emplace(*gateway, std::bind_front(&Connections::Admit, &connections_));
  }

  void Run() {
    signals_.async_wait([this](ErrorCode, int signal) { Stop(signal == SIGINT ? "SIGINT" : "SIGTERM"); });
    Accept();
    AwaitTick();
    events_.run();
    arrivals_.close();
    gate_.reset();
    connections_.Close();
    services_.store.Maintain();
  }

 private:
  void Stop(std::string_view reason) {
    LogInfo("stopping: {}", reason);
    events_.stop();
  }

  // After a failure, such as running out of descriptors, the next tick tries again.
  void Accept() {
    MaskStopSignals(SIG_BLOCK);  // New threads inherit this, so a signal never goes to one that is ending.
    is_accepting_ = Attempt([&] { connections_.AcceptWaiting(); });
    MaskStopSignals(SIG_UNBLOCK);
    if (is_accepting_)
      arrivals_.async_wait(asio::posix::stream_descriptor::wait_read, [this](ErrorCode) { Accept(); });
  }

  void AwaitTick() {
    ticks_.expires_after(kTick);
    ticks_.async_wait([this](ErrorCode) {
      Attempt([&] { Tick(); });
      AwaitTick();
    });
  }

  void Tick() {
    if (!is_accepting_) Accept();
    TrimLog(options_.data_dir + "/daemon.log");
    services_.store.Maintain();
    if (!connections_.HasDeparted()) claims_.EndOrphans(services_.store);
    if (IsIdle()) Stop("idle");
  }

  // Nothing would start the daemon again for another machine, or for a link that is back.
  bool IsIdle() const {
    return options_.idle_exit && !gate_ && connections_.idle_since() <= Clock::now() - *options_.idle_exit &&
           !relays_.HasBacklog();
  }

  template <typename Work>
  static bool Attempt(const Work& work) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      LogWarning("{}", error.what());
      return false;
    }
  }

  const ServerOptions& options_;
  asio::io_context events_;
  asio::thread_pool workers_{WorkerCount()};
  RunClaims claims_;
  Relays relays_;
  const Services services_;
  Connections connections_;
  std::optional<Gate> gate_;

  asio::posix::stream_descriptor arrivals_;
  asio::signal_set signals_{events_, SIGINT, SIGTERM};
  asio::steady_timer ticks_{events_};
  bool is_accepting_ = false;
};

}  // namespace

void RunServer(const ServerOptions& options) {
  MaskStopSignals(SIG_BLOCK);  // Until the server can stop cleanly.
  Listener listener(options.socket);
  const StoreFolder folder(options.data_dir);
  std::optional<Gateway> gateway;
  if (options.gate.listen) gateway.emplace(options.gate);
  listener.Listen();  // Before recovery, so that clients wait for it instead of finding no daemon.
  Store store(folder, options.limits);
  LogInfo("shaderlog {} listens on {} and keeps up to {} in {}", SHADERLOG_VERSION, listener.path(),
          FormatSize(options.limits.max_bytes), options.data_dir);
  if (gateway) LogInfo("other machines can connect to {}", gateway->address.ToString());
  Server(options, listener, gateway, store).Run();
}

}  // namespace shaderlog::daemon
