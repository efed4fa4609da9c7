// Statements for a ClickHouse server, in forms that version 18.16 and current ones all accept.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "lib/base/bytes.h"
#include "viewer-cli/forward/http.h"
#include "viewer-cli/forward/options.h"

namespace shaderlog::cli {

// Every call throws an Outage, or an Error if the server's refusal needs a person's attention.
class ClickHouse {
 public:
  // All statements run under `query_id`, and a server runs one at a time under an id. So a SELECT that
  // succeeds has seen the whole outcome of every INSERT begun before it, even one whose sender has died.
  ClickHouse(const ForwardOptions& options, std::string query_id);

  // Overrides those of the account's settings that would acknowledge rows before a SELECT can see them.
  void ChooseSettings();

  void Execute(std::string_view statement);
  // `read_row` takes one row of RowBinary from its argument.
  void Select(std::string_view query, const std::function<void(ByteReader&)>& read_row);
  // `target` is "table (column, ...)", and `rows` are RowBinary.
  void Insert(std::string_view target, std::string_view rows);

 private:
  std::string Post(const HttpClient::Parameters& parameters, std::string_view body,
                   HttpClient::Encoding encoding = HttpClient::Encoding::kPlain);
  // The start of a response, fit for a message.
  std::string Excerpt(std::string_view body) const;
  [[noreturn]] void FailUnexpected(std::string_view body) const;

  std::string url_;
  Credentials credentials_;
  HttpClient http_;
  HttpClient::Encoding row_encoding_;
  HttpClient::Parameters parameters_;
};

}  // namespace shaderlog::cli
