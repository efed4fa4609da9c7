// What a server needs for a first set-up, made with OpenSSL.
#pragma once

#include <chrono>
#include <span>
#include <string>

namespace shaderlog::cli {

// Both are PEM.
struct KeyPair {
  std::string certificate;
  std::string key;
};

// A new P-256 key, and a certificate that it signs itself, for these host names and IP addresses.
KeyPair MakeCertificate(std::span<const std::string> hosts, std::chrono::seconds validity);

// 256 random bits, in hexadecimal.
std::string MakeToken();

}  // namespace shaderlog::cli
