#include <ifaddrs.h>
#include <netdb.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "lib/base/units.h"
#include "lib/config/paths.h"
#include "lib/config/route.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/secrets.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/common/output_file.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::days kYear{365};

std::string ParseHost(const std::string& text) {
  const bool is_bare_ipv6 = std::ranges::count(text, ':') > 1 && !text.starts_with('[');
  return HostPort::ParseServer(is_bare_ipv6 ? "[" + text + "]" : text).host;
}

std::chrono::seconds ParseValidity(const std::string& text) {
  const std::chrono::microseconds validity = ParseDuration(text);
  if (validity.count() == 0 || validity > 100 * kYear)
    Fail<UsageError>("it must be over 0, and at most 100 years");
  return std::chrono::floor<std::chrono::seconds>(validity);
}

// Returns this machine's name, followed by the addresses of its interfaces.
std::vector<std::string> OwnNames() {
  std::vector<std::string> names;
  try {
    names.push_back(ParseHost(HostName()));
  } catch (const UsageError&) {
    // No client could connect by that name.
  }
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return names;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const sockaddr* address = entry->ifa_addr;
    if (address == nullptr || (address->sa_family != AF_INET && address->sa_family != AF_INET6)) continue;
    std::array<char, NI_MAXHOST> text{};
    const socklen_t size = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
    if (getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) != 0) continue;
    // A '%' marks a link-local address.
    if (std::ranges::count(text, '%') == 0) names.emplace_back(text.data());
  }
  freeifaddrs(first);
  return names;
}

void Save(const fs::path& path, std::string_view text) {
  OutputFile file(path);
  file.Write(text);
  file.Finish();
}

class CredentialsCommand : public Subcommand {
 public:
  Syntax Declare() override {
    return {{{"--host", "NAME",
              "A name or IP address by which clients will reach the server. Repeat it for more (default: "
              "this machine's own)",
              [this](const std::string& value) { hosts_.push_back(ParseHost(value)); }},
             {"--dir", "DIR", "Where to write (default: ~/.config/shaderlog, where shaderlogd looks)",
              [this](const std::string& value) { folder_ = value; }},
             {"--valid-for", "DURATION", "How long the certificate lasts (default: 10y)",
              [this](const std::string& value) { validity_ = ParseValidity(value); }},
             Switch("--renew", "Replace the certificate and its key. Tokens are never replaced", renew_)}};
  }

  int Execute(const Endpoints&) override {
    if (folder_.empty()) folder_ = fs::path(ConfigPath(kKeyFile)).parent_path();
    for (const std::string_view name : {kCertificateFile, kKeyFile}) {
      if (!renew_ && access((folder_ / name).c_str(), F_OK) == 0) {
        Fail("{} exists; --renew replaces it, after which every client needs the new {}",
             (folder_ / name).string(), kCertificateFile);
      }
    }
    const std::vector<std::string> hosts = Hosts();
    const KeyPair pair = MakeCertificate(hosts, validity_);
    MakePrivateFolder(folder_);
    umask(0077);
    Save(folder_ / kKeyFile, pair.key);
    Save(folder_ / kCertificateFile, pair.certificate);
    for (const Access use : {Access::kRead, Access::kWrite}) {
      if (const fs::path path = folder_ / TokenFile(use); access(path.c_str(), F_OK) != 0)
        Save(path, MakeToken() + '\n');
    }
    Explain(hosts);
    return 0;
  }

 private:
  std::vector<std::string> Hosts() const {
    std::vector<std::string> wanted = hosts_.empty() ? OwnNames() : hosts_;
    wanted.insert(wanted.end(), {"localhost", "127.0.0.1", "::1"});
    std::vector<std::string> hosts;
    for (const std::string& host : wanted) {
      if (std::ranges::count(hosts, host) == 0) hosts.push_back(host);
    }
    return hosts;
  }

  void Explain(const std::vector<std::string>& hosts) const {
    Output out(STDOUT_FILENO);
    out.text() = fmt::format(
        "In {}:\n"
        "  {:11}  stays on the server\n"
        "  {:11}  for every client; it names {}\n"
        "  {:11}  for the machines that run programs\n"
        "  {:11}  for the people who read\n"
        "Start the server with the files in its ~/.config/shaderlog, or send it SIGHUP if it runs:\n"
        "  shaderlogd --listen :{}\n"
        "Copy the certificate and a token to each client's ~/.config/shaderlog, and there:\n"
        "  export SHADERLOG_ADDRESS={}\n",
        Printable(folder_.string()), kKeyFile, kCertificateFile, Join(hosts, ", "), TokenFile(Access::kWrite),
        TokenFile(Access::kRead), HostPort::kDefaultPort, HostPort{hosts.front()}.ToString());
    out.Flush();
  }

  std::vector<std::string> hosts_;
  fs::path folder_;
  std::chrono::seconds validity_ = 10 * kYear;
  bool renew_ = false;
};

}  // namespace

const SubcommandInfo kCredentialsCommand{
    "credentials", "Make a certificate and tokens for a server that other machines use",
    "shaderlog credentials\n"
    "shaderlog credentials --host logs.example --host 10.0.0.5\n"
    "shaderlog credentials --renew --host logs.example",
    Make<CredentialsCommand>,
    "Writes what a server for other machines needs: a certificate, its key, a token for sending runs and "
    "a token for reading them. Copy the certificate and one token to each client, and start the server "
    "with 'shaderlogd --listen'."};

}  // namespace shaderlog::cli
