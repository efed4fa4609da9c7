#include "viewer-cli/forward/clickhouse.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "lib/base/file.h"
#include "lib/base/text.h"

namespace shaderlog::cli {
namespace {

// The server's codes for errors that waiting won't fix, whatever their HTTP status.
constexpr std::array kPermanentErrors{
    62,   // SYNTAX_ERROR
    115,  // UNKNOWN_SETTING
    164,  // READONLY
    192,  // UNKNOWN_USER
    193,  // WRONG_PASSWORD
    194,  // REQUIRED_PASSWORD
    195,  // IP_ADDRESS_NOT_ALLOWED
    291,  // DATABASE_ACCESS_DENIED
    452,  // SETTING_CONSTRAINT_VIOLATION
    497,  // ACCESS_DENIED
    516,  // AUTHENTICATION_FAILED
};
// These errors are temporary, since the next attempt creates what is missing.
constexpr int kUnknownTable = 60, kUnknownDatabase = 81;
constexpr long kOk = 200, kUnauthorized = 401, kRequestTimeout = 408, kTooManyRequests = 429,
               kServerError = 500;

const HttpClient::Parameters& WantedSettings() {
  static const HttpClient::Parameters settings{{"async_insert", "0"},
                                               {"insert_distributed_sync", "1"},
                                               {"replace_running_query", "0"},
                                               {"skip_unavailable_shards", "0"},
                                               {"use_query_cache", "0"}};
  return settings;
}

Credentials ReadCredentials(const std::string& path) {
  if (path.empty()) {
    const std::optional<std::string> password = GetEnv(kPasswordVariable);
    return {GetEnv(kUserVariable).value_or(password ? "default" : ""), password.value_or("")};
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string text = ReadFile(path, 64 * kKiB);
  const std::string_view line = Trim(
      std::string_view(text).substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0), "\r\n");
  const size_t colon = line.find(':');
  if (colon == 0 || colon == std::string_view::npos || line.find('\n') != std::string_view::npos)
    Fail<UsageError>("--credentials: {} must hold one line, USER:PASSWORD", path);
  return {std::string(line.substr(0, colon)), std::string(line.substr(colon + 1))};
}

// Returns ClickHouse's error code, or 0 if the response isn't one of its errors.
int ErrorCode(std::string_view body) {
  constexpr std::string_view kPrefix = "Code: ";
  int code = 0;
  if (body.starts_with(kPrefix)) std::from_chars(body.begin() + kPrefix.size(), body.end(), code);
  return code;
}

bool IsTemporary(long status, int code) {
  if (code == kUnknownTable || code == kUnknownDatabase) return true;
  return std::ranges::count(kPermanentErrors, code) == 0 &&
         (status >= kServerError || status == kRequestTimeout || status == kTooManyRequests);
}

}  // namespace

ClickHouse::ClickHouse(const ForwardOptions& options, std::string query_id)
    : url_(options.url),
      credentials_(ReadCredentials(options.credentials_file)),
      http_(url_, credentials_, options.ca_file),
      row_encoding_(options.compress ? HttpClient::Encoding::kGzip : HttpClient::Encoding::kPlain),
      // Unless it waits, the server may send a status of 200 and then fail.
      parameters_{{"query_id", std::move(query_id)}, {"wait_end_of_query", "1"}} {}

void ClickHouse::ChooseSettings() {
  // A server refuses a setting that it doesn't know, so it is asked which it has.
  std::vector<std::string> names;
  for (const auto& [name, value] : WantedSettings()) {
    parameters_.erase(name);
    names.push_back(fmt::format("'{}'", name));
  }
  Select(fmt::format("SELECT name, value FROM system.settings WHERE name IN ({})", Join(names, ", ")),
         [this](ByteReader& row) {
           const auto wanted = WantedSettings().find(std::string(row.String()));
           const std::string_view value = row.String();
           if (wanted != WantedSettings().end() && wanted->second != value) parameters_.insert(*wanted);
         });
}

void ClickHouse::Execute(std::string_view statement) {
  if (const std::string body = Post({}, statement); !body.empty()) FailUnexpected(body);
}

void ClickHouse::Select(std::string_view query, const std::function<void(ByteReader&)>& read_row) {
  const std::string body = Post({}, fmt::format("{} FORMAT RowBinary", query));
  try {
    for (ByteReader rows(body); !rows.rest().empty();) read_row(rows);
  } catch (const Error&) {
    FailUnexpected(body);
  }
}

void ClickHouse::Insert(std::string_view target, std::string_view rows) {
  const std::string body =
      Post({{"query", fmt::format("INSERT INTO {} FORMAT RowBinary", target)}}, rows, row_encoding_);
  if (!body.empty()) FailUnexpected(body);
}

std::string ClickHouse::Post(const HttpClient::Parameters& parameters, std::string_view body,
                             HttpClient::Encoding encoding) {
  HttpClient::Parameters all = parameters_;
  all.insert(parameters.begin(), parameters.end());
  HttpClient::Response response = http_.Post(all, body, encoding);
  if (response.status == kOk) return std::move(response.body);

  const std::string text = fmt::format("{} answers {}: {}", url_, response.status, Excerpt(response.body));
  if (IsTemporary(response.status, ErrorCode(response.body))) throw Outage(text);
  if (response.status != kUnauthorized) throw Error(text);
  Fail("{}; credentials come from --credentials FILE, or ${} and ${}", text, kUserVariable,
       kPasswordVariable);
}

std::string ClickHouse::Excerpt(std::string_view body) const {
  constexpr size_t kMaxBytes = 400;
  constexpr std::string_view kMask = "***";
  // A proxy in front of the server may quote the request.
  const std::string& password = credentials_.password;
  std::string text;
  for (body = Trim(body); !body.empty() && body.front() != '\n' && text.size() < kMaxBytes;) {
    const bool is_secret = !password.empty() && body.starts_with(password);
    text += is_secret ? kMask : body.substr(0, 1);
    body.remove_prefix(is_secret ? password.size() : 1);
  }
  return text.substr(0, text.find(", e.what() = "));
}

void ClickHouse::FailUnexpected(std::string_view body) const {
  Fail("{} doesn't answer as ClickHouse's HTTP interface does, but with '{}'", url_, Excerpt(body));
}

}  // namespace shaderlog::cli
