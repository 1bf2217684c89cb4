#include "app/drone-feed/config/settings.h"

#include "app/drone-feed/base/log.h"

namespace tpu::feed {
namespace {

void validate_access(const RtspSettings& rtsp) {
  if (rtsp.user.empty() != rtsp.password.empty()) {
    fail(ErrorCode::kInvalidArgument, "[rtsp] needs both user and password, or neither");
  }
  if (rtsp.endpoint().is_loopback() || rtsp.allow_anonymous || !rtsp.user.empty()) return;
  fail(ErrorCode::kInvalidArgument, "refusing to serve RTSP on ", rtsp.endpoint().text(),
       ", where anyone on the network could watch. Either set user and password under [rtsp] in "
       "the configuration file, or set allow_anonymous = true there (--allow-anonymous)");
}

void validate_mavlink(const MavlinkSettings& mavlink) {
  if (mavlink.links() > 1) {
    fail(ErrorCode::kInvalidArgument, "[mavlink] takes only one of connect, listen and serial");
  }
}

}  // namespace

SourceKind SourceSettings::kind() const {
  if (location == "demo") return SourceKind::kDemo;
  if (location == "camera" || location.starts_with("/dev/video") ||
      location.starts_with("/dev/v4l/")) {
    return SourceKind::kCamera;
  }
  const bool url = location.find("://") != std::string::npos && gst_uri_is_valid(location.c_str());
  return url ? SourceKind::kUrl : SourceKind::kFile;
}

bool Settings::serves_rtsp() const {
  const bool display_alone = display.enabled && !rtsp.listen && !udp && record.folder.empty();
  return rtsp.enabled.value_or(!display_alone);
}

void validate(const Settings& settings) {
  if (settings.serves_rtsp()) validate_access(settings.rtsp);
  validate_mavlink(settings.mavlink);
}

}  // namespace tpu::feed
