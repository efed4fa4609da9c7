#include "daemon/server/server.h"

#include <fcntl.h>
#include <sys/signalfd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <csignal>
#include <filesystem>
#include <thread>

#include "daemon/remote/tls_acceptor.h"
#include "daemon/server/session.h"
#include "lib/ipc/daemon_presence.h"

namespace shaderlog::daemon {
namespace {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

constexpr std::chrono::seconds kUpkeepInterval{1};
// How long a daemon that nobody can reach stays. One that is about to fail may have held the path for a
// moment.
constexpr std::chrono::seconds kUnreachableTimeout{3};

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

// Waits until files stop coming and going, so that an `rm -r` can finish. It gives up after a few seconds.
void AwaitSettledStore(const std::string& folder) {
  constexpr std::chrono::milliseconds kPause{50};
  constexpr int kMostPauses = 100;
  const auto look = [&] {
    std::error_code gone;
    return std::pair(std::filesystem::last_write_time(folder, gone),
                     std::filesystem::last_write_time(folder + "/runs", gone));
  };
  for (int pauses = 0; pauses < kMostPauses; ++pauses) {
    const auto before = look();
    std::this_thread::sleep_for(kPause);
    if (look() == before) return;
  }
}

enum class Outcome : uint8_t { kStop, kReopen };

// The main thread's event loop. It accepts connections, shakes hands with other machines and watches for
// signals. Everything after a client's admission happens on the thread of its session.
class Server {
 public:
  Server(const ServerOptions& options, const UniqueFd& signals, Listener& listener,
         std::optional<TlsListener>& tls_listener, Store& store)
      : options_(options),
        tls_listener_(tls_listener),
        listener_(listener),
        relays_(store),
        quota_(store, options.remote.max_open_runs),
        services_{.store = store,
                  .workers = workers_,
                  .connections = connections_,
                  .claims = claims_,
                  .relays = relays_,
                  .quota = quota_,
                  .stop = [this] { Stop("a viewer asked"); },
                  .reopen = [this] { Reopen(); },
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

  // After kReopen the listener is still open, and clients wait there for the next server.
  Outcome Run() {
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
    connections_.StopAccepting();
    if (must_stop_) listener_.Close();
    connections_.Close();
    Attempt([&] { services_.store.Maintain(); });
    return must_stop_ ? Outcome::kStop : Outcome::kReopen;
  }

 private:
  // Any thread may call these two.
  void Stop(std::string_view reason) {
    LogInfo("stopping: {}", reason);
    must_stop_ = true;
    events_.stop();
  }

  void Reopen() { events_.stop(); }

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
    if (!services_.store.IsCurrent()) return Reopen();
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
    if (!connections_.IsReachable()) asio::post(events_, [this] { RestoreSocket(); });
    if (services_.store.IsCurrent()) {
      services_.store.Maintain();
      if (!connections_.HasDeparted()) claims_.EndOrphans(services_.store);
    } else if (!IsIdleFor({})) {
      return Reopen();  // Otherwise that waits for a client, since the user may want the folder gone.
    }
    if (options_.idle_exit && IsIdleFor(*options_.idle_exit)) Stop("idle");
  }

  void RestoreSocket() {
    if (options_.idle_exit && !services_.store.IsCurrent() && IsIdleFor(kUnreachableTimeout))
      return Stop("its socket and its store were removed");
    try {
      if (connections_.RestoreListener()) {
        LogInfo("the socket {} was removed, and is made again", listener_.path());
        arrivals_.close();  // That ends Accept's wait, and it starts another.
        arrivals_.assign(Duplicate(listener_.fd()));
      }
    } catch (const Error& error) {
      if (!unreachable_since_) LogWarning("the socket was removed: {}", error.what());
    }
    if (connections_.IsReachable()) return unreachable_since_.reset();
    if (!unreachable_since_) unreachable_since_ = Clock::now();
    // The daemon that can be reached may be waiting for the store.
    if (Clock::now() >= *unreachable_since_ + kUnreachableTimeout && IsIdleFor({}))
      Stop("its socket is gone");
  }

  // A daemon that listens or has runs to relay is never idle. Nothing would start it again when another
  // machine connects, or when its server comes back.
  bool IsIdleFor(Clock::duration time) const {
    return !tls_acceptor_ && connections_.idle_since() <= Clock::now() - time && !relays_.HasBacklog();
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
  Listener& listener_;
  std::atomic<bool> must_stop_ = false;
  std::optional<Clock::time_point> unreachable_since_;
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
  std::optional<TlsListener> tls_listener;
  for (bool is_first = true;; is_first = false) {
    if (!is_first) {
      AwaitSettledStore(options.data_dir);
      listener.Restore();
    }
    const StoreFolder folder(options.data_dir);
    const UniqueFd presence = DeclareDaemonPresent(options.data_dir, listener.path());
    if (is_first && options.remote.listen) tls_listener.emplace(options.remote);
    // Listening comes before recovery, so that clients wait for that instead of finding no daemon.
    listener.Listen();
    Store store(folder, options.limits);
    Server server(options, signals, listener, tls_listener, store);

    RotateLogIfAt(options.data_dir + "/daemon.log");
    if (!is_first) LogWarning("the store was removed or changed, and is opened again");
    LogInfo("shaderlog {} listens on {} and {} in {}", SHADERLOG_VERSION, listener.path(),
            folder.is_read_only() ? "can only read the store"
                                  : "keeps up to " + FormatSize(options.limits.max_bytes),
            options.data_dir);
    if (tls_listener) LogInfo("other machines can connect to {}", tls_listener->address.ToString());
    if (server.Run() == Outcome::kStop) return;
  }
}

}  // namespace shaderlog::daemon
