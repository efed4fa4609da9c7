// Makes the key, the certificate and the tokens that a server needs, with OpenSSL.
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

// Returns a new P-256 key and a self-signed certificate for these host names and IP addresses.
KeyPair MakeCertificate(std::span<const std::string> hosts, std::chrono::seconds validity);

// Returns 256 random bits, in hexadecimal.
std::string MakeToken();

}  // namespace shaderlog::cli
