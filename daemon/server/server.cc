#include "daemon/server/server.h"

#include <fcntl.h>
#include <sys/signalfd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <csignal>

#include "daemon/remote/tls_acceptor.h"
#include "daemon/server/session.h"

namespace shaderlog::daemon {
namespace {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

constexpr std::chrono::seconds kUpkeepInterval{1};

// Blocks the signals that the daemon acts on, and returns a descriptor that delivers them. Later threads
// inherit the mask, so no signal ever interrupts one, and a signal during recovery waits for the event loop.
UniqueFd BlockSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGHUP);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  UniqueFd descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!descriptor) FailErrno("watch for signals");
  return descriptor;
}

// Asio closes the descriptors that it waits on, so it gets a copy.
int Duplicate(int fd) { return fcntl(fd, F_DUPFD_CLOEXEC, 0); }

// The main thread's event loop. It accepts connections, shakes hands with other machines and watches for
// signals. Everything after a client's admission happens on the thread of its session.
class Server {
 public:
  Server(const ServerOptions& options, const UniqueFd& signals, Listener& listener,
         std::optional<TlsListener>& tls_listener, Store& store)
      : options_(options),
        tls_listener_(tls_listener),
        relays_(store),
        quota_(store, options.remote.max_open_runs),
        services_{.store = store,
                  .workers = workers_,
                  .connections = connections_,
                  .claims = claims_,
                  .relays = relays_,
                  .quota = quota_,
                  .stop = [this] { asio::post(events_, [this] { Stop("a viewer asked"); }); },
                  .socket_path = listener.path(),
                  .listen = tls_listener ? tls_listener->address.ToString() : "",
                  .config = options.config,
                  .started = Now()},
        connections_(listener, [this](Connection& connection) { ServeConnection(services_, connection); }),
        arrivals_(events_, Duplicate(listener.fd())),
        signals_(events_, Duplicate(signals.get())) {
    if (tls_listener)
      tls_acceptor_.emplace(events_, *tls_listener, std::bind_front(&Connections::Admit, &connections_));
  }

  ~Server() { StopUpkeep(); }

  void Run() {
    AwaitSignal();
    Accept();
    asio::post(upkeep_thread_, [this] {
      NameThisThread("upkeep");
      ScheduleUpkeep();
    });
    events_.run();

    StopUpkeep();
    arrivals_.close();
    tls_acceptor_.reset();
    connections_.Close();
    services_.store.Maintain();
  }

 private:
  void Stop(std::string_view reason) {
    LogInfo("stopping: {}", reason);
    events_.stop();
  }

  void AwaitSignal() {
    signals_.async_read_some(asio::buffer(&signal_, sizeof signal_), [this](ErrorCode, size_t) {
      if (signal_.ssi_signo != SIGHUP) return Stop(signal_.ssi_signo == SIGINT ? "SIGINT" : "SIGTERM");
      ReloadCredentials();
      AwaitSignal();
    });
  }

  void ReloadCredentials() {
    if (!tls_listener_) return LogInfo("SIGHUP: only a daemon that listens has anything to reload");
    tls_listener_->Reload();
    connections_.DismissRevoked(tls_listener_->tokens);
  }

  // After a failure, such as running out of descriptors, it tries again a little later.
  void Accept() {
    const auto again = [this](ErrorCode) { Accept(); };
    if (Attempt([&] { connections_.AcceptWaiting(); })) {
      arrivals_.async_wait(asio::posix::stream_descriptor::wait_read, again);
    } else {
      retry_timer_.expires_after(kUpkeepInterval);
      retry_timer_.async_wait(again);
    }
  }

  // Upkeep may wait for the store's write lock and for the disk, so it has a thread of its own.
  void ScheduleUpkeep() {
    upkeep_timer_.expires_after(kUpkeepInterval);
    upkeep_timer_.async_wait([this](ErrorCode) {
      Attempt([&] { DoUpkeep(); });
      ScheduleUpkeep();
    });
  }

  void StopUpkeep() {
    upkeep_thread_.stop();
    upkeep_thread_.join();
  }

  void DoUpkeep() {
    services_.store.Maintain();
    if (!connections_.HasDeparted()) claims_.EndOrphans(services_.store);
    if (IsIdle()) Stop("idle");
  }

  // A daemon that listens or has runs to relay is never idle. Nothing would start it again when another
  // machine connects, or when its server comes back.
  bool IsIdle() const {
    return options_.idle_exit && !tls_acceptor_ &&
           connections_.idle_since() <= Clock::now() - *options_.idle_exit && !relays_.HasBacklog();
  }

  // Logs a failure, and returns whether the work succeeded.
  template <typename Work>
  static bool Attempt(const Work& work) {
    try {
      work();
      return true;
    } catch (const std::exception& error) {
      LogWarning("{}", error.what());
      return false;
    }
  }

  const ServerOptions& options_;
  std::optional<TlsListener>& tls_listener_;
  asio::io_context events_;
  WorkerPool workers_;
  RunClaims claims_;
  Relays relays_;
  RunQuota quota_;
  const Services services_;
  Connections connections_;
  std::optional<TlsAcceptor> tls_acceptor_;

  asio::posix::stream_descriptor arrivals_;
  asio::steady_timer retry_timer_{events_};
  signalfd_siginfo signal_{};
  asio::posix::stream_descriptor signals_;
  asio::thread_pool upkeep_thread_{1};
  asio::steady_timer upkeep_timer_{upkeep_thread_};
};

}  // namespace

void RunServer(const ServerOptions& options) {
  SetLogLevel(options.log_level);
  Listener listener(options.socket);
  const UniqueFd signals = BlockSignals();
  const StoreFolder folder(options.data_dir);
  std::optional<TlsListener> tls_listener;
  if (options.remote.listen) tls_listener.emplace(options.remote);
  // Listening comes before recovery, so that clients wait for that instead of finding no daemon.
  listener.Listen();
  Store store(folder, options.limits);
  Server server(options, signals, listener, tls_listener, store);

  RotateLogIfAt(options.data_dir + "/daemon.log");
  LogInfo("shaderlog {} listens on {} and keeps up to {} in {}", SHADERLOG_VERSION, listener.path(),
          FormatSize(options.limits.max_bytes), options.data_dir);
  if (tls_listener) LogInfo("other machines can connect to {}", tls_listener->address.ToString());
  server.Run();
}

}  // namespace shaderlog::daemon
