#include "viewer-cli/forward/http.h"

#define ZLIB_CONST
#include <curl/curl.h>
#include <zlib.h>

#include <array>
#include <cstring>

#include "lib/base/units.h"

namespace shaderlog::cli {
namespace {

constexpr long kConnectSeconds = 10;
constexpr long kStallSeconds = 120;
// This is shorter than ClickHouse keeps an idle connection, so none is reused just as the server closes it.
constexpr long kIdleSeconds = 2;
constexpr size_t kMaxResponseBytes = kGiB;

template <typename Value>
void Set(CURL* curl, CURLoption option, Value value) {
  if (const CURLcode code = curl_easy_setopt(curl, option, value); code != CURLE_OK)
    Fail("libcurl refuses option {}: {}", static_cast<int>(option), curl_easy_strerror(code));
}

size_t ReadBody(char* out, size_t size, size_t count, void* source) {
  std::string_view& rest = *static_cast<std::string_view*>(source);
  const size_t copied = rest.copy(out, size * count);
  rest.remove_prefix(copied);
  return copied;
}

// Without this, libcurl would silently send a request again when a reused connection breaks.
int RefuseToRewind(void* /*source*/, curl_off_t /*offset*/, int /*origin*/) { return CURL_SEEKFUNC_FAIL; }

size_t KeepResponse(char* bytes, size_t size, size_t count, void* target) {
  std::string& body = *static_cast<std::string*>(target);
  if (body.size() > kMaxResponseBytes) return 0;
  body.append(bytes, size * count);
  return size * count;
}

std::string Gzip(std::string_view bytes) {
  constexpr int kGzipWindow = 16 + MAX_WBITS, kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK)
    Fail("zlib can't start");
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const int status = deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  if (status != Z_STREAM_END) Fail("zlib can't compress a batch");
  packed.resize(stream.total_out);
  return packed;
}

std::string QueryString(CURL* curl, const HttpClient::Parameters& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters) {
    const std::unique_ptr<char, void (*)(void*)> escaped(
        curl_easy_escape(curl, value.data(), static_cast<int>(value.size())), curl_free);
    if (!escaped) throw std::bad_alloc();
    text += fmt::format("{}{}={}", text.empty() ? '?' : '&', name, escaped.get());
  }
  return text;
}

// An Outage's message leaves out libcurl's `detail`, which varies, so that the caller can recognize repeats.
[[noreturn]] void FailTransfer(CURL* curl, CURLcode code, const std::string& url, const char* detail) {
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
      Fail("can't verify {}: {}; --ca-file names certificates to trust", url, detail);
    case CURLE_URL_MALFORMAT:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_UNSUPPORTED_PROTOCOL:
      Fail("can't use {}: {}", url, *detail != '\0' ? detail : curl_easy_strerror(code));
    case CURLE_SEND_FAIL_REWIND:
    case CURLE_GOT_NOTHING:
      Fail<Outage>("{} hung up without an answer", url);
    default:
      long system_error = 0;
      if (code == CURLE_COULDNT_CONNECT) curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &system_error);
      Fail<Outage>(
          "can't reach {}: {}", url,
          system_error != 0 ? std::strerror(static_cast<int>(system_error)) : curl_easy_strerror(code));
  }
}

}  // namespace

HttpClient::HttpClient(std::string url, const Credentials& credentials, const std::string& ca_file)
    : url_(std::move(url)), curl_(curl_easy_init(), curl_easy_cleanup) {
  CURL* curl = curl_.get();
  if (curl == nullptr) Fail("libcurl can't start");
  Set(curl, CURLOPT_POST, 1L);
  Set(curl, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  Set(curl, CURLOPT_USERAGENT, "shaderlog/" SHADERLOG_VERSION);
  Set(curl, CURLOPT_READFUNCTION, ReadBody);
  Set(curl, CURLOPT_SEEKFUNCTION, RefuseToRewind);
  Set(curl, CURLOPT_WRITEFUNCTION, KeepResponse);
  Set(curl, CURLOPT_UPLOAD_BUFFERSIZE, long{kMiB});
  Set(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  Set(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  Set(curl, CURLOPT_LOW_SPEED_TIME, kStallSeconds);
  Set(curl, CURLOPT_MAXAGE_CONN, kIdleSeconds);
  if (!credentials.user.empty()) {
    Set(curl, CURLOPT_USERNAME, credentials.user.c_str());
    Set(curl, CURLOPT_PASSWORD, credentials.password.c_str());
  }
  if (!ca_file.empty()) {
    Set(curl, CURLOPT_CAINFO, ca_file.c_str());
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);  // Not every TLS library has such a folder.
  }
}

HttpClient::Response HttpClient::Post(const Parameters& parameters, std::string_view body,
                                      Encoding encoding) {
  const std::string packed = encoding == Encoding::kGzip ? Gzip(body) : "";
  // The empty Expect header stops libcurl from waiting for "100 Continue". The content type stops the server
  // from reading the body as a form.
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(curl_slist_append(nullptr, "Expect:"),
                                                                   curl_slist_free_all);
  const auto add_header = [&](const char* line) {
    if (!headers || curl_slist_append(headers.get(), line) == nullptr) throw std::bad_alloc();
  };
  add_header("Content-Type: application/octet-stream");
  if (encoding == Encoding::kGzip) {
    add_header("Content-Encoding: gzip");
    body = packed;
  }

  Response response;
  std::array<char, CURL_ERROR_SIZE> detail{};
  CURL* curl = curl_.get();
  Set(curl, CURLOPT_URL, (url_ + QueryString(curl, parameters)).c_str());
  Set(curl, CURLOPT_HTTPHEADER, headers.get());
  Set(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  Set(curl, CURLOPT_READDATA, &body);
  Set(curl, CURLOPT_WRITEDATA, &response.body);
  Set(curl, CURLOPT_ERRORBUFFER, detail.data());
  const CURLcode code = curl_easy_perform(curl);
  Set(curl, CURLOPT_ERRORBUFFER, nullptr);
  if (code != CURLE_OK) FailTransfer(curl, code, url_, detail.data());
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  return response;
}

}  // namespace shaderlog::cli
