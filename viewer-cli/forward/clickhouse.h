// Statements for a ClickHouse server, in forms that version 18.16 and current ones all accept.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "lib/base/bytes.h"
#include "viewer-cli/forward/http.h"
#include "viewer-cli/forward/options.h"

namespace shaderlog::cli {

// Sends statements to one server over HTTP. A failed call throws an Outage if it may succeed later, and an
// Error if a person must step in. Not thread-safe.
class ClickHouse {
 public:
  // Every statement runs under `query_id`, and a server runs only one statement at a time under an id. So a
  // SELECT that succeeds sees the whole outcome of every earlier INSERT, even one whose sender has died.
  ClickHouse(const ForwardOptions& options, std::string query_id);

  // Overrides those of the account's settings that would acknowledge rows that a SELECT can't yet, or ever,
  // see.
  void ChooseSettings();

  void Execute(std::string_view statement);
  // Calls `read_row` until the result is used up. Each call must read one row of RowBinary.
  void Select(std::string_view query, const std::function<void(ByteReader&)>& read_row);
  // `target` is "table (column, ...)", and `rows` are RowBinary.
  void Insert(std::string_view target, std::string_view rows);

 private:
  std::string Post(const HttpClient::Parameters& parameters, std::string_view body,
                   HttpClient::Encoding encoding = HttpClient::Encoding::kPlain);
  // Returns the start of a response for use in a message, with the password masked.
  std::string Excerpt(std::string_view body) const;
  [[noreturn]] void FailUnexpected(std::string_view body) const;

  std::string url_;
  Credentials credentials_;
  HttpClient http_;
  HttpClient::Encoding row_encoding_;
  HttpClient::Parameters parameters_;
};

}  // namespace shaderlog::cli
