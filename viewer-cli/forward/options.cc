#include "viewer-cli/forward/options.h"

#include <algorithm>
#include <cctype>

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "viewer-cli/common/flags.h"

namespace shaderlog::cli {
namespace {

constexpr uint64_t kMaxBatchSize = kGiB;

// No error quotes the text, since it may hold a password.
std::string ParseUrl(const std::string& text) {
  if (text.find_first_of("@?#") != std::string::npos) {
    Fail<UsageError>(
        "the URL can't have credentials or parameters, since every user can read a command line; use "
        "--credentials FILE, or ${} and ${}",
        kUserVariable, kPasswordVariable);
  }
  const size_t scheme_end = text.find("://");
  const std::string scheme = Lowercase(text.substr(0, scheme_end));
  const std::string_view rest =
      scheme_end == std::string::npos ? "" : Trim(std::string_view(text).substr(scheme_end + 3), "/");
  const bool is_one_word = std::ranges::all_of(rest, [](uint8_t c) { return c > ' '; });
  if ((scheme != "http" && scheme != "https") || rest.empty() || !is_one_word) {
    Fail<UsageError>("that isn't a URL such as http://HOST:8123 or https://HOST:8443");
  }
  return fmt::format("{}://{}/", scheme, rest);
}

std::string ParseDatabase(const std::string& name) {
  if (name.empty() || !std::ranges::all_of(name, [](uint8_t c) { return std::isalnum(c) != 0 || c == '_'; }))
    Fail<UsageError>("'{}' isn't a name made of letters, digits and underscores", name);
  return name;
}

uint64_t ParseBatchSize(const std::string& text) {
  const uint64_t bytes = ParseSize(text);
  if (bytes == 0 || bytes > kMaxBatchSize)
    Fail<UsageError>("'{}' isn't between 1 and {}", text, FormatSize(kMaxBatchSize));
  return bytes;
}

std::chrono::microseconds ParseInterval(const std::string& text) {
  const std::chrono::microseconds interval = ParseDuration(text);
  if (interval < std::chrono::milliseconds(10)) Fail<UsageError>("'{}' is less than 10ms", text);
  return interval;
}

Flag FileFlag(std::string name, std::string help, std::string& path) {
  return {std::move(name), "FILE", std::move(help), [&path](const std::string& value) {
            if (value.empty()) Fail<UsageError>("the path is empty");
            path = value;
          }};
}

}  // namespace

std::vector<Flag> ForwardOptions::Flags() {
  return {
      {"--clickhouse", "URL", "The server's HTTP interface, such as http://HOST:8123",
       [this](const std::string& value) { url = ParseUrl(value); }},
      {"--database", "NAME", "Where the tables are, or are made (default: shaderlog)",
       [this](const std::string& value) { database = ParseDatabase(value); }},
      FileFlag("--credentials",
               fmt::format("A line of USER:PASSWORD [${}, ${}]", kUserVariable, kPasswordVariable),
               credentials_file),
      FileFlag("--ca-file", "Verify an https server by these certificates, not the system's", ca_file),
      Switch("-f,--follow", "Go on forwarding new records", follow),
      {"--interval", "DURATION", "How often --follow looks for them (default: 5s)",
       [this](const std::string& value) { interval = ParseInterval(value); }},
      {"--batch-size", "SIZE", "How much to insert at a time (default: 64M)",
       [this](const std::string& value) { batch_bytes = ParseBatchSize(value); }},
      Switch("--compress", "Send gzip, for a slow link", compress),
      {"--give-up", "DURATION", "Fail after this long without progress (default: 1m; never with --follow)",
       [this](const std::string& value) { give_up = ParseDuration(value); }},
      FileFlag("--cursor-file", "Where to keep the place (default: in the data folder)", cursor_file),
      Switch("--from-start", "Go through the whole store again, and send what the server lacks", from_start)};
}

}  // namespace shaderlog::cli
