#include "app/tpuctl/download/http.h"

#include <curl/curl.h>
#include <dlfcn.h>

#include <array>
#include <memory>

namespace tpu::ctl {
namespace {

constexpr long kConnectSeconds = 10;
constexpr long kStalledSeconds = 30;
constexpr long kStalledBytesPerSecond = 100;
constexpr long kMaxRedirects = 5;

/// libcurl brings some thirty libraries with it, which every other command would wait for if it
/// were linked. So it is loaded by the first download, and stays.
class Curl {
  template <class Function>
  Function symbol(const char* name) const {
    void* address = dlsym(library_, name);
    if (!address) fail(ErrorCode::kIo, "the installed libcurl has no ", name);
    return reinterpret_cast<Function>(address);
  }

  static void* load() {
    for (const char* name : {"libcurl.so.4", "libcurl-gnutls.so.4"}) {
      if (void* library = dlopen(name, RTLD_NOW)) return library;
    }
    fail(ErrorCode::kIo, "downloading needs libcurl; run `sudo apt install libcurl4`");
  }

  void* library_ = load();

 public:
  decltype(&curl_easy_init) init = symbol<decltype(init)>("curl_easy_init");
  decltype(&curl_easy_setopt) set = symbol<decltype(set)>("curl_easy_setopt");
  decltype(&curl_easy_perform) perform = symbol<decltype(perform)>("curl_easy_perform");
  decltype(&curl_easy_getinfo) get = symbol<decltype(get)>("curl_easy_getinfo");
  decltype(&curl_easy_strerror) explain = symbol<decltype(explain)>("curl_easy_strerror");
  decltype(&curl_easy_cleanup) cleanup = symbol<decltype(cleanup)>("curl_easy_cleanup");
};

struct Body {
  Bytes bytes;  // reserved up to the limit, so that the callback cannot throw
  size_t limit;
  const Progress& progress;
};

size_t receive(char* data, size_t /*unit*/, size_t size, void* context) noexcept {
  Body& body = *static_cast<Body*>(context);
  if (size > body.limit - body.bytes.size()) return 0;
  body.bytes.insert(body.bytes.end(), data, data + size);
  body.progress(body.bytes.size());
  return size;
}

}  // namespace

Bytes download(const std::string& url, size_t limit, const Progress& progress) {
  static const Curl curl;
  const std::unique_ptr<CURL, decltype(curl.cleanup)> owner(curl.init(), curl.cleanup);
  CURL* handle = owner.get();
  if (!handle) fail(ErrorCode::kIo, "libcurl could not start");

  Body body{{}, limit, progress};
  body.bytes.reserve(limit);
  std::array<char, CURL_ERROR_SIZE> detail{};
  curl.set(handle, CURLOPT_URL, url.c_str());
  curl.set(handle, CURLOPT_USERAGENT, "tpuctl/" TPUINFER_VERSION);
  curl.set(handle, CURLOPT_FOLLOWLOCATION, 1L);
  curl.set(handle, CURLOPT_MAXREDIRS, kMaxRedirects);
  curl.set(handle, CURLOPT_FAILONERROR, 1L);
  curl.set(handle, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl.set(handle, CURLOPT_LOW_SPEED_TIME, kStalledSeconds);
  curl.set(handle, CURLOPT_LOW_SPEED_LIMIT, kStalledBytesPerSecond);
  curl.set(handle, CURLOPT_ERRORBUFFER, detail.data());
  curl.set(handle, CURLOPT_WRITEFUNCTION, static_cast<curl_write_callback>(receive));
  curl.set(handle, CURLOPT_WRITEDATA, &body);

  const CURLcode outcome = curl.perform(handle);
  if (outcome == CURLE_OK) return std::move(body.bytes);
  if (outcome == CURLE_WRITE_ERROR) {
    fail(ErrorCode::kIo, "it is longer than the ", limit, " bytes expected");
  }
  long status = 0;
  curl.get(handle, CURLINFO_RESPONSE_CODE, &status);
  const std::string reason = detail[0] ? detail.data() : curl.explain(outcome);
  if (status == 0 && outcome != CURLE_GOT_NOTHING) throw Unreachable(reason);
  fail(ErrorCode::kIo, reason);
}

}  // namespace tpu::ctl
