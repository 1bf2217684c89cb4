// Sources that are files or URLs.
#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "app/drone-feed/base/files.h"
#include "app/drone-feed/video/plans.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

constexpr auto kNowhere = std::string_view::npos;
constexpr const char* kJitterMilliseconds = "50";
constexpr const char* kRtpVideo = "application/x-rtp,media=video";

bool starts_with_host(std::string_view text) {
  const std::string host(text.substr(0, text.find_first_of("/?")));
  return matches(R"(^(\[[^]]*\]|[^:#]*)(:[0-9]+)?(#[^@]*)?$)", host);
}

/// Where the user and password end. A path may hold an '@' too, and a password a '/'.
size_t end_of_credentials(std::string_view rest) {
  const size_t at = rest.substr(0, rest.find_first_of("/?")).rfind('@');
  return starts_with_host(rest.substr(at + 1)) ? at : rest.rfind('@');
}

std::string escape_credential(const std::string& text) {
  const Owned<char> plain(g_uri_unescape_string(text.c_str(), nullptr));
  return Owned<char>(g_uri_escape_string(plain ? plain.get() : text.c_str(), nullptr, FALSE)).get();
}

/// Whether it is an MP4 or QuickTime file that ends before its index does.
/// The file is a row of boxes, which each start with a size and a type. The index is "moov".
bool lacks_mp4_index(const std::filesystem::path& path) {
  std::error_code error;
  const uint64_t length = std::filesystem::file_size(path, error);
  if (error) return false;  // such as a pipe, from which nothing may be taken
  std::ifstream file(path, std::ios::binary);
  for (uint64_t at = 0; at < length;) {
    std::array<char, 16> header{};
    file.clear();
    file.seekg(static_cast<std::streamoff>(at)).read(header.data(), header.size());
    const std::string_view type(&header[4], 4);
    if (at == 0 && type != "ftyp" && type != "wide" && type != "mdat") return false;
    if (type == "meta") return false;  // a HEIF or AVIF picture has this in place of an index
    uint64_t size = GST_READ_UINT32_BE(header.data());
    if (size == 1) size = GST_READ_UINT64_BE(&header[8]);
    if (size == 0) size = length - at;
    if (size < 8 || size > length - at) return true;
    if (type == "moov") return false;
    at += size;
  }
  return length > 0;
}

std::string file_obstacle(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) {
    return concat("cannot read the source ", path, ": ", std::strerror(errno),
                  ". --source takes camera, /dev/videoN, a video file, a URL or demo");
  }
  if (std::filesystem::is_directory(path))
    return "the source " + path +
           " is a folder, not a video. Only --once searches a folder of recordings";
  if (lacks_mp4_index(path)) {
    return "the source " + path +
           " was cut off before its index, as when a camera loses power or a copy is interrupted. "
           "Copy it again, or repair it with the camera or a tool such as untrunc";
  }
  return "";
}

std::string session_obstacle(const std::string& path) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("m=video")) return "";
  }
  return "the source " + path + " has no video: none of its lines starts with m=video";
}

std::string url_obstacle(const std::string& url) {
  const Owned<char> scheme(gst_uri_get_protocol(url.c_str()));
  if (gst_uri_protocol_is_supported(GST_URI_SRC, scheme.get())) return "";
  return concat("no installed GStreamer plugin reads ", scheme.get(), " URLs; try rtsp or http");
}

Chain decode_uri(const std::string& uri) {
  // With these two, a sound track is not even decoded.
  return {{"uridecodebin",
           {{"uri", uri}, {"caps", "video/x-raw(ANY)"}, {"expose-all-streams", "false"}}}};
}

// The pictures are found by their own markers, as cheap cameras get the parts' headers wrong.
Chain decode_mjpeg(const std::string& url) {
  return {{"souphttpsrc", {{"location", url}}},
          caps_filter("image/jpeg,framerate=0/1"),
          {"jpegparse"},
          {"jpegdec", {{"max-errors", "-1"}}}};
}

Chain decode_rtp(const std::string& url) {
  const std::string rest = url.substr(url.find("://"));
  const std::string uri = "udp" + (url.starts_with("udp") ? rest : rest.substr(0, rest.find('?')));
  const std::string caps = concat(kRtpVideo, ",clock-rate=90000,encoding-name=H264");
  return {{"udpsrc", {{"uri", uri}, {"caps", caps}}},
          {"rtpjitterbuffer", {{"latency", kJitterMilliseconds}}},
          {"decodebin"}};
}

Chain decode_session(const std::string& path) {
  return {{"filesrc", {{"location", path}}},
          {"sdpdemux", {{"latency", kJitterMilliseconds}}},
          caps_filter(kRtpVideo),
          {"decodebin"}};
}

}  // namespace

std::string escape_url(std::string_view url) {
  std::string escaped(url.substr(0, url.find("://") + 3));
  std::string_view rest = url.substr(escaped.size());
  if (const size_t at = end_of_credentials(rest); at != kNowhere) {
    const size_t colon = std::min(rest.find(':'), at);
    escaped += escape_credential(std::string(rest.substr(0, colon)));
    if (colon < at) {
      escaped += ':' + escape_credential(std::string(rest.substr(colon + 1, at - colon - 1)));
    }
    rest.remove_prefix(at);
  }
  for (const char letter : rest) escaped += letter == ' ' ? "%20" : std::string(1, letter);
  return escaped;
}

SourcePlan plan_stream(const SourceSettings& source, Payload payload) {
  SourcePlan plan{.name = source.location};
  if (source.kind() == SourceKind::kUrl) {
    plan.name = escape_url(source.location);
    plan.obstacle = url_obstacle(plan.name);
    plan.chain = payload == Payload::kMjpeg     ? decode_mjpeg(plan.name)
                 : payload == Payload::kRtpH264 ? decode_rtp(plan.name)
                                                : decode_uri(plan.name);
  } else if (source.is_session_description()) {
    plan.obstacle = file_obstacle(source.location);
    if (plan.obstacle.empty()) plan.obstacle = session_obstacle(source.location);
    plan.chain = decode_session(source.location);
  } else {
    const auto path = std::filesystem::absolute(source.location);
    plan.obstacle = file_obstacle(source.location);
    plan.chain = decode_uri(Owned<char>(g_filename_to_uri(path.c_str(), nullptr, nullptr)).get());
  }
  // "auto" follows the orientation that a phone wrote into the file.
  finish_source(plan.chain, "auto");
  return plan;
}

}  // namespace tpu::feed
