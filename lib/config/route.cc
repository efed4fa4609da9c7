#include "lib/config/route.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "lib/base/file.h"
#include "lib/base/units.h"
#include "lib/config/paths.h"
#include "lib/config/secret_file.h"

namespace shaderlog {
namespace {

constexpr size_t kMinTokenBytes = 16;
constexpr size_t kMaxTokenBytes = 1024;
constexpr size_t kMaxHostBytes = 253;
constexpr size_t kMaxTrustedBytes = 512 * kKiB;  // Room for a system's whole bundle.

bool IsHost(std::string_view host) {
  return host.size() <= kMaxHostBytes &&
         host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_:") == std::string_view::npos;
}

std::string CheckedToken(std::string_view token, std::string_view where) {
  const bool is_plain = std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; });
  if (!is_plain || token.size() < kMinTokenBytes || token.size() > kMaxTokenBytes) {
    Fail<UsageError>("{} isn't a token, which has {} to {} ASCII characters and no space", where,
                     kMinTokenBytes, kMaxTokenBytes);
  }
  return std::string(token);
}

std::string ReadUsersFile(const std::string& path, size_t limit) {
  try {
    return ReadFile(path, limit);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

// Returns the file that the variable names, or else the default file if that exists.
std::optional<std::string> FindFile(const std::string& variable, std::string_view name) {
  if (auto path = GetEnv(variable)) return path;
  std::string path = ConfigPath(name);
  return access(path.c_str(), F_OK) == 0 ? std::optional(std::move(path)) : std::nullopt;
}

}  // namespace

HostPort HostPort::ParseListener(std::string_view text) {
  std::string_view host = Trim(text);
  HostPort address;
  bool is_valid = true;
  if (const size_t colon = host.rfind(':'); colon != std::string_view::npos && !host.ends_with(']')) {
    const auto [end, error] = std::from_chars(host.begin() + colon + 1, host.end(), address.port);
    is_valid = error == std::errc() && end == host.end();
    host = host.substr(0, colon);
  }
  const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
  address.host = Lowercase(is_bracketed ? host.substr(1, host.size() - 2) : host);
  const bool has_colon = address.host.find(':') != std::string::npos;
  if (!is_valid || Trim(text).empty() || !IsHost(address.host) || has_colon != is_bracketed) {
    Fail<UsageError>("'{0}' isn't HOST:PORT, such as logs.example:{1} or [::1]:{1}", text, kDefaultPort);
  }
  if (address.host.find_first_not_of("0123456789") == std::string::npos && !address.host.empty())
    Fail<UsageError>("'{}' isn't HOST:PORT; a port follows a colon", text);
  return address;
}

HostPort HostPort::ParseServer(std::string_view text) {
  HostPort address = ParseListener(text);
  if (address.host.empty() || address.port == 0)
    Fail<UsageError>("'{}' needs a host, and a port above 0", text);
  return address;
}

std::string HostPort::ToString() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

std::vector<std::string> ReadTokenFile(const std::string& path) try {
  std::vector<std::string> tokens;
  for (const SecretLine& line : ReadSecretFile(path))
    tokens.push_back(CheckedToken(Trim(line.text), fmt::format("line {} of {}", line.number, path)));
  if (tokens.empty()) Fail("{} has no token in it", path);
  return tokens;
} catch (const Error& error) {
  throw UsageError(error.what());
}

Route FindRoute(std::string address, Access access) {
  Route route{std::move(address)};
  if (const auto token = GetEnv(kTokenVariable)) {
    route.token = CheckedToken(Trim(*token), kTokenVariable);
  } else if (const auto path = FindFile(kTokenFileVariable, TokenFile(access))) {
    route.token = ReadTokenFile(*path).front();
  } else {
    Fail<NoToken>(
        "there is no token for {} at {}: copy the server's to {}, or set {} or SHADERLOG_TOKEN_FILE",
        kAccessNames[access], route.address, ConfigPath(TokenFile(access)), kTokenVariable);
  }
  if (const auto path = FindFile("SHADERLOG_CA_FILE", kCertificateFile)) {
    route.trusted = ReadUsersFile(*path, kMaxTrustedBytes);
    if (route.trusted.find("-----BEGIN CERTIFICATE-----") == std::string::npos)
      Fail<UsageError>("{} has no certificate in PEM form", *path);
  }
  return route;
}

}  // namespace shaderlog
