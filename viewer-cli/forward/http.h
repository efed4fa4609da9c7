// POST requests to one server, by libcurl.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "lib/base/error.h"

namespace shaderlog::cli {

// A failure that may end by itself. The server may or may not have carried out the request.
class Outage : public Error {
 public:
  using Error::Error;
};

struct Credentials {
  std::string user, password;
};

// Sends requests to one URL, and reuses the connection between them. Not thread-safe.
class HttpClient {
 public:
  using Parameters = std::map<std::string, std::string>;
  enum class Encoding : uint8_t { kPlain, kGzip };
  struct Response {
    long status = 0;
    std::string body;
  };

  // Without a user it sends no credentials, and without a `ca_file` it trusts the system's certificates.
  HttpClient(std::string url, const Credentials& credentials, const std::string& ca_file);

  // Sends the request at most once, and follows no redirect. Throws an Outage if no whole response comes, or
  // an Error if trying again can't help.
  Response Post(const Parameters& parameters, std::string_view body, Encoding encoding);

 private:
  std::string url_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace shaderlog::cli
