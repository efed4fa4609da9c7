#include "lib/net/tls.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>

#include <array>
#include <cstring>

namespace shaderlog {
namespace {

using Context = std::shared_ptr<SSL_CTX>;

Context NewContext(const SSL_METHOD* method) {
  Context context(SSL_CTX_new(method), SSL_CTX_free);
  if (!context) Fail("can't set up TLS: {}", TakeTlsError());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_3_VERSION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  // With automatic retries, a stream of TLS's own messages could keep one read going forever.
  SSL_CTX_clear_mode(context.get(), SSL_MODE_AUTO_RETRY);
  // Framing already shows a message that is cut short.
  SSL_CTX_set_options(context.get(), SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  return context;
}

Context ClientContext(const std::string& trusted) {
  Context context = NewContext(TLS_client_method());
  if (trusted.empty()) {
    SSL_CTX_set_default_verify_paths(context.get());
    return context;
  }
  X509_STORE* store = SSL_CTX_get_cert_store(context.get());
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);  // The server's own certificate will do.
  const std::unique_ptr<BIO, int (*)(BIO*)> text(
      BIO_new_mem_buf(trusted.data(), static_cast<int>(trusted.size())), BIO_free);
  while (X509* certificate = PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr)) {
    X509_STORE_add_cert(store, certificate);
    X509_free(certificate);
  }
  return context;
}

std::string NamesOf(const X509* certificate) {
  const std::unique_ptr<GENERAL_NAMES, void (*)(GENERAL_NAMES*)> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  std::vector<std::string> texts;
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    int type = 0;
    const void* value = GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(names.get(), i), &type);
    if (type != GEN_DNS && type != GEN_IPADD) continue;
    const unsigned char* bytes = ASN1_STRING_get0_data(static_cast<const ASN1_STRING*>(value));
    const int size = ASN1_STRING_length(static_cast<const ASN1_STRING*>(value));
    if (type == GEN_DNS) {
      texts.emplace_back(bytes, bytes + size);
    } else if (std::array<char, INET6_ADDRSTRLEN> text{};
               size == sizeof(in_addr) || size == sizeof(in6_addr)) {
      texts.emplace_back(
          inet_ntop(size == sizeof(in_addr) ? AF_INET : AF_INET6, bytes, text.data(), text.size()));
    }
  }
  return texts.empty() ? "another name" : Join(texts, ", ");
}

std::string DayOf(const ASN1_TIME* time) {
  tm day{};
  ASN1_TIME_to_tm(time, &day);
  return fmt::format("{}-{:02}-{:02}", day.tm_year + 1900, day.tm_mon + 1, day.tm_mday);
}

std::string ExplainRejection(int error, const X509* certificate) {
  switch (error) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return fmt::format(
          "is only for {}; use such a name, or add this one with 'shaderlog credentials --renew --host'",
          NamesOf(certificate));
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return fmt::format("expired on {}; 'shaderlog credentials --renew' on the server makes another",
                         DayOf(X509_get0_notAfter(certificate)));
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return fmt::format("isn't valid until {}; is this machine's clock right?",
                         DayOf(X509_get0_notBefore(certificate)));
    default:
      return fmt::format("isn't trusted ({}); copy the server's {} to this machine, or set SHADERLOG_CA_FILE",
                         X509_verify_cert_error_string(error), kCertificateFile);
  }
}

// OpenSSL's verification callback. It records why a certificate failed, and never changes the outcome.
int RecordRejection(int is_good, X509_STORE_CTX* check) {
  if (is_good != 0) return is_good;
  const auto* ssl =
      static_cast<SSL*>(X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx()));
  *static_cast<std::string*>(SSL_get_app_data(ssl)) =
      ExplainRejection(X509_STORE_CTX_get_error(check), X509_STORE_CTX_get_current_cert(check));
  return 0;
}

}  // namespace

std::string TakeTlsError() {
  const auto error = ERR_peek_error();
  const char* reason =
      ERR_SYSTEM_ERROR(error) ? strerrordesc_np(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
  ERR_clear_error();
  return reason != nullptr ? reason : "OpenSSL gives no reason";
}

TlsSession::TlsSession(const UniqueFd& socket, SSL_CTX* context) : ssl_(SSL_new(context), SSL_free) {
  if (!ssl_ || SSL_set_fd(ssl_.get(), socket.get()) != 1) Fail("can't set up TLS: {}", TakeTlsError());
  SSL_set_accept_state(ssl_.get());
}

TlsSession::TlsSession(const UniqueFd& socket, const Route& route)
    : TlsSession(socket, ClientContext(route.trusted).get()) {
  SSL* ssl = ssl_.get();
  SSL_set_connect_state(ssl);
  SSL_set_app_data(ssl, &rejection_);
  SSL_set_verify(ssl, SSL_VERIFY_PEER, RecordRejection);
  std::string host = HostPort::ParseServer(route.address).host;
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str()) == 1) return;
  if (SSL_set1_host(ssl, host.c_str()) != 1 || SSL_set_tlsext_host_name(ssl, host.data()) != 1)
    Fail("can't check certificates for {}: {}", host, TakeTlsError());
}

short TlsSession::Handshake() {
  const MutexLock lock(mutex_);
  ERR_clear_error();
  switch (SSL_get_error(ssl_.get(), SSL_do_handshake(ssl_.get()))) {
    case SSL_ERROR_NONE:
      return 0;
    case SSL_ERROR_WANT_READ:
      return POLLIN;
    case SSL_ERROR_WANT_WRITE:
      return POLLOUT;
    case SSL_ERROR_SSL:
      if (!rejection_.empty()) Fail<Untrusted>("its certificate {}", rejection_);
      Fail("the TLS handshake failed: {}", TakeTlsError());
    default:
      throw Disconnected();
  }
}

std::optional<size_t> TlsSession::SendSome(std::string_view bytes) {
  const MutexLock lock(mutex_);
  ERR_clear_error();
  size_t sent = 0;
  const int result = SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &sent);
  return Outcome(result, sent);
}

std::optional<size_t> TlsSession::ReceiveSome(std::span<char> space) {
  const MutexLock lock(mutex_);
  ERR_clear_error();
  size_t received = 0;
  const int result = SSL_read_ex(ssl_.get(), space.data(), space.size(), &received);
  return Outcome(result, received);
}

std::optional<size_t> TlsSession::Outcome(int result, size_t bytes) const {
  if (result == 1) return bytes;
  const int error = SSL_get_error(ssl_.get(), result);
  if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) return 0;
  return std::nullopt;
}

TlsIdentity::TlsIdentity(const std::string& certificate_path, const std::string& key_path)
    : context_(NewContext(TLS_server_method())) {
  SSL_CTX* context = context_.get();
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });  // Never prompts.
  if (SSL_CTX_use_certificate_chain_file(context, certificate_path.c_str()) != 1)
    Fail<UsageError>("can't use {} as a PEM certificate: {}", certificate_path, TakeTlsError());
  if (SSL_CTX_use_PrivateKey_file(context, key_path.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    Fail<UsageError>("can't use {} as the unencrypted PEM key of {}: {}", key_path, certificate_path,
                     TakeTlsError());
  }
}

std::unique_ptr<TlsSession> TlsIdentity::Accept(const UniqueFd& socket) const {
  return std::make_unique<TlsSession>(socket, context_.get());
}

bool TlsIdentity::has_expired() const {
  return X509_cmp_current_time(X509_get0_notAfter(SSL_CTX_get0_certificate(context_.get()))) < 0;
}

}  // namespace shaderlog
