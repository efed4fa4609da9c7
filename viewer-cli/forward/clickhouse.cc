#include "viewer-cli/forward/clickhouse.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "lib/base/text.h"
#include "lib/config/secret_file.h"

namespace shaderlog::cli {
namespace {

// The server's codes for errors that waiting won't fix, whatever their HTTP status.
constexpr std::array kLoginErrors{
    192,  // UNKNOWN_USER
    193,  // WRONG_PASSWORD
    194,  // REQUIRED_PASSWORD
    516,  // AUTHENTICATION_FAILED
};
constexpr std::array kPermanentErrors{
    62,   // SYNTAX_ERROR
    115,  // UNKNOWN_SETTING
    164,  // READONLY
    195,  // IP_ADDRESS_NOT_ALLOWED
    291,  // DATABASE_ACCESS_DENIED
    452,  // SETTING_CONSTRAINT_VIOLATION
    497,  // ACCESS_DENIED
};
// These errors are temporary, since the next attempt creates what is missing.
constexpr int kUnknownTable = 60, kUnknownDatabase = 81;
constexpr long kOk = 200, kUnauthorized = 401, kForbidden = 403, kRequestTimeout = 408,
               kTooManyRequests = 429, kServerError = 500;

// A table that deduplicates inserts remembers a batch even once its rows are deleted, and would drop it when
// it is sent again. Where a server has deduplicate_insert, that overrides insert_deduplicate.
const HttpClient::Parameters& WantedSettings() {
  static const HttpClient::Parameters settings{
      {"async_insert", "0"},          {"deduplicate_insert", "disable"},
      {"insert_deduplicate", "0"},    {"insert_distributed_sync", "1"},
      {"replace_running_query", "0"}, {"skip_unavailable_shards", "0"},
      {"use_query_cache", "0"}};
  return settings;
}

Credentials ReadCredentials(const std::string& path) {
  if (path.empty()) {
    const std::optional<std::string> password = GetEnv(kPasswordVariable);
    return {GetEnv(kUserVariable).value_or(password ? "default" : ""), password.value_or("")};
  }
  const std::vector<SecretLine> lines = ReadSecretFile(path);
  if (lines.size() != 1) {
    Fail<UsageError>("--credentials: {} must hold one line of USER:PASSWORD, and has {} besides comments",
                     path, Counted(lines.size(), "line"));
  }
  const auto& [number, text] = lines.front();
  const size_t colon = text.find(':');
  if (colon == 0 || colon == std::string::npos)
    Fail<UsageError>("--credentials: line {} of {} isn't USER:PASSWORD", number, path);
  return {text.substr(0, colon), text.substr(colon + 1)};
}

struct ServerError {
  int code = 0;
  std::string_view text;
};

// Finds ClickHouse's report of an error. One that comes after the status was sent follows the rows so far.
std::optional<ServerError> FindServerError(std::string_view body) {
  constexpr std::string_view kPrefix = "Code: ";
  // What follows the code, in current versions and in 18.16.
  constexpr std::array<std::string_view, 2> kSuffixes{". DB::", ", e.displayText() = "};
  for (size_t at = body.find(kPrefix); at != std::string_view::npos; at = body.find(kPrefix, at + 1)) {
    ServerError error{.text = body.substr(at)};
    const auto [end, problem] = std::from_chars(error.text.begin() + kPrefix.size(), body.end(), error.code);
    const std::string_view rest(end, body.end());
    if (problem == std::errc() &&
        (at == 0 || rest.starts_with(kSuffixes[0]) || rest.starts_with(kSuffixes[1])))
      return error;
  }
  return std::nullopt;
}

bool IsTemporary(long status, int code) {
  if (code == kUnknownTable || code == kUnknownDatabase) return true;
  if (std::ranges::count(kPermanentErrors, code) != 0 || std::ranges::count(kLoginErrors, code) != 0)
    return false;
  return status == kOk || status >= kServerError || status == kRequestTimeout || status == kTooManyRequests;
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
  const std::optional<ServerError> found = FindServerError(response.body);
  if (response.status == kOk && !found) return std::move(response.body);

  const ServerError error = found.value_or(ServerError{.text = response.body});
  const std::string text = fmt::format("{} answers {}: {}", url_, response.status, Excerpt(error.text));
  if (IsTemporary(response.status, error.code)) throw Outage(text);
  const bool refuses_login = response.status == kUnauthorized || response.status == kForbidden ||
                             std::ranges::count(kLoginErrors, error.code) != 0;
  if (!refuses_login) throw Error(text);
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
