// POST requests to one server, by libcurl.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "lib/base/error.h"

namespace shaderlog::cli {

// A failure that may pass by itself. A request that met it may or may not have been carried out.
class Outage : public Error {
 public:
  using Error::Error;
};

struct Credentials {
  std::string user, password;
};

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

  // Sends the request at most once, and follows no redirect. Throws an Outage unless a whole response comes,
  // or an Error where trying again can't help.
  Response Post(const Parameters& parameters, std::string_view body, Encoding encoding);

 private:
  std::string url_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace shaderlog::cli
