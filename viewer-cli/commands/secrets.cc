#include "viewer-cli/commands/secrets.h"

#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <array>
#include <memory>

#include "lib/net/tls.h"

namespace shaderlog::cli {
namespace {

constexpr std::chrono::seconds kClockSkew = std::chrono::days(1);

void Check(bool is_good) {
  if (!is_good) Fail("can't make the credentials: {}", TakeTlsError());
}

template <typename T, typename Free>
auto Own(T* object, Free free) {
  Check(object != nullptr);
  return std::unique_ptr<T, Free>(object, free);
}

template <size_t kBytes>
std::string RandomDigits() {
  std::array<unsigned char, kBytes> bytes{};
  Check(RAND_bytes(bytes.data(), bytes.size()) == 1);
  std::string digits;
  for (const unsigned char byte : bytes) digits += fmt::format("{:02x}", byte);
  return digits;
}

void Extend(X509* certificate, int kind, const std::string& value) {
  const auto extension =
      Own(X509V3_EXT_nconf_nid(nullptr, nullptr, kind, value.c_str()), X509_EXTENSION_free);
  Check(X509_add_ext(certificate, extension.get(), -1) == 1);
}

std::string AlternativeNames(std::span<const std::string> hosts) {
  std::vector<std::string> names;
  for (const std::string& host : hosts) {
    ASN1_OCTET_STRING* address = a2i_IPADDRESS(host.c_str());
    names.push_back((address != nullptr ? "IP:" : "DNS:") + host);
    ASN1_OCTET_STRING_free(address);
  }
  return Join(names, ",");
}

template <typename Write>
std::string AsPem(const Write& write) {
  const auto memory = Own(BIO_new(BIO_s_mem()), BIO_free);
  Check(write(memory.get()) == 1);
  std::string text(BIO_ctrl_pending(memory.get()), '\0');
  Check(BIO_read(memory.get(), text.data(), static_cast<int>(text.size())) > 0);
  return text;
}

}  // namespace

KeyPair MakeCertificate(std::span<const std::string> hosts, std::chrono::seconds validity) {
  const auto key = Own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const auto owner = Own(X509_new(), X509_free);
  X509* certificate = owner.get();
  // Certificates are looked up by name, so a client can trust several only if theirs differ.
  const std::string name = "shaderlogd " + RandomDigits<8>();
  Check(X509_set_version(certificate, X509_VERSION_3) == 1 &&
        ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1 &&
        X509_gmtime_adj(X509_getm_notBefore(certificate), -kClockSkew.count()) != nullptr &&
        X509_gmtime_adj(X509_getm_notAfter(certificate), validity.count()) != nullptr &&
        X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName, MBSTRING_ASC,
                                   reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) == 1 &&
        X509_set_issuer_name(certificate, X509_get_subject_name(certificate)) == 1 &&
        X509_set_pubkey(certificate, key.get()) == 1);
  Extend(certificate, NID_basic_constraints, "critical,CA:FALSE");
  Extend(certificate, NID_ext_key_usage, "serverAuth");
  Extend(certificate, NID_subject_alt_name, AlternativeNames(hosts));
  Check(X509_sign(certificate, key.get(), EVP_sha256()) > 0);
  return {AsPem([&](BIO* out) { return PEM_write_bio_X509(out, certificate); }), AsPem([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

std::string MakeToken() { return RandomDigits<32>(); }

}  // namespace shaderlog::cli
