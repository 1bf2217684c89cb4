#include "app/drone-feed/flight/mavlink/messages.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tpu::mavlink {
namespace {

constexpr uint8_t kTypeGeneric = 0, kTypeTracker = 5, kTypeGroundStation = 6, kTypeCompanion = 18,
                  kTypeGimbal = 26, kTypeCamera = 30;
constexpr uint8_t kNoAutopilot = 8;
constexpr uint8_t kRunning = 4;
/// As our heartbeat's custom mode, by which we know it again.
constexpr uint32_t kOwnMode = 0x747075;
constexpr uint32_t kCapturesVideo = 1, kCapturesImages = 2, kHasModes = 4,
                   kCapturesImagesInVideoMode = 8, kCapturesVideoInImageMode = 16,
                   kHasVideoStream = 256;
constexpr uint8_t kSeverityWarning = 4;  // the mildest that both common ground stations announce
constexpr uint16_t kStreamRunning = 1;
constexpr uint8_t kStreamRtsp = 0, kStreamRtpUdp = 1;
constexpr uint8_t kEncodingH264 = 1;
constexpr uint8_t kModePhoto = 0, kModeVideo = 1;
constexpr float kUnknown = std::numeric_limits<float>::quiet_NaN();

template <size_t size>
Text<size> text_field(std::string_view value) {
  Text<size> field{};
  value.copy(field.data(), size);
  return field;
}

Packet camera_information(const CameraState& state) {
  constexpr uint32_t kCapturesBoth =
      kHasModes | kCapturesImagesInVideoMode | kCapturesVideoInImageMode;
  return pack(CameraInformation{.time_boot_ms = state.uptime_ms,
                                .focal_length = kUnknown,
                                .sensor_size_h = kUnknown,
                                .sensor_size_v = kUnknown,
                                .flags = (state.uri.empty() ? 0 : kHasVideoStream) |
                                         (state.can_record ? kCapturesVideo : 0) |
                                         (state.can_mark ? kCapturesImages : 0) |
                                         (state.can_record && state.can_mark ? kCapturesBoth : 0),
                                .resolution_h = state.width,
                                .resolution_v = state.height,
                                .vendor_name = text_field<32>("tpuinfer"),
                                .model_name = text_field<32>("drone-feed")});
}

Stream stream_of(const CameraState& state) {
  return {
      state.frame_rate, state.bits_per_second, kStreamRunning, state.width, state.height, 0, 0, 1};
}

Packet stream_information(const CameraState& state) {
  const bool udp = state.uri.starts_with("udp://");
  // For RTP the protocol wants only the port that the ground station should listen on.
  const std::string uri = udp ? state.uri.substr(state.uri.rfind(':') + 1) : state.uri;
  return pack(VideoStreamInformation{.stream = stream_of(state),
                                     .count = 1,
                                     .type = udp ? kStreamRtpUdp : kStreamRtsp,
                                     .name = text_field<32>("drone-feed"),
                                     .uri = text_field<160>(uri),
                                     .encoding = kEncodingH264});
}

template <class Message>
Command command_of(const Message& message) {
  return {.id = message.command,
          .target = {message.target_system, message.target_component},
          .parameters = {message.param1, message.param2, message.param3, message.param4},
          .shoots = message.param5 == 1};
}

}  // namespace

std::optional<Command> read_command(const Packet& packet) {
  if (const auto message = packet.as<CommandLong>()) return command_of(*message);
  if (const auto message = packet.as<CommandInt>()) return command_of(*message);
  return std::nullopt;
}

bool is_autopilot_heartbeat(const Packet& packet) {
  constexpr uint8_t kOthers[] = {kTypeTracker, kTypeGroundStation, kTypeCompanion, kTypeGimbal,
                                 kTypeCamera};
  const auto beat = packet.as<Heartbeat>();
  return beat && packet.sender.system != 0 && beat->autopilot != kNoAutopilot &&
         std::ranges::count(kOthers, uint8_t{beat->type}) == 0;
}

bool is_ground_station_heartbeat(const Packet& packet) {
  const auto beat = packet.as<Heartbeat>();
  return beat && beat->type == kTypeGroundStation;
}

bool is_other_camera_heartbeat(const Packet& packet) {
  const auto beat = packet.as<Heartbeat>();
  return beat && beat->type == kTypeCamera && beat->custom_mode != kOwnMode;
}

Packet heartbeat(bool as_camera) {
  return pack(Heartbeat{.custom_mode = kOwnMode,
                        .type = as_camera ? kTypeCamera : kTypeGeneric,
                        .autopilot = kNoAutopilot,
                        .system_status = kRunning,
                        .mavlink_version = 3});
}

Packet acknowledgement(uint16_t command, CommandResult result, Address asker) {
  return pack(CommandAck{.command = command,
                         .result = static_cast<uint8_t>(result),
                         .target_system = asker.system,
                         .target_component = asker.component});
}

Packet status_text(std::string_view text) {
  constexpr size_t kRoom = sizeof(StatusText::text);
  constexpr size_t kLongestEnding = sizeof " 99999 M NE +999";
  std::string shown(text);
  if (text.size() > kRoom) {
    const size_t ending = std::min(text.find(' ', text.size() - kLongestEnding), text.size());
    size_t length = kRoom - (text.size() - ending);
    while (length > 0 && (text[length] & 0xc0) == 0x80) --length;  // UTF-8
    shown.erase(length, ending - length);
  }
  return pack(StatusText{kSeverityWarning, text_field<kRoom>(shown)});
}

Packet interval_request(Address autopilot, uint32_t message, int per_second) {
  return pack(CommandLong{.param1 = static_cast<float>(message),
                          .param2 = 1e6F / static_cast<float>(per_second),
                          .command = kSetMessageInterval,
                          .target_system = autopilot.system,
                          .target_component = autopilot.component});
}

Packet image_captured(const CameraState& state) {
  const auto whole = [](double value) { return static_cast<int32_t>(std::llround(value)); };
  const reading::Position& at = state.position;
  return pack(
      CameraImageCaptured{.time_boot_ms = state.uptime_ms,
                          .at = {whole(at.place.latitude * 1e7), whole(at.place.longitude * 1e7),
                                 whole(at.altitude * 1e3), whole(at.height * 1e3)},
                          .q = {.w = 1},
                          .image_index = state.photos - 1,
                          .capture_result = 1});
}

std::optional<Packet> report(uint32_t id, const CameraState& state) {
  switch (id) {
    case kId<CameraInformation>:
      return camera_information(state);
    case kId<CameraSettings>:
      return pack(CameraSettings{state.uptime_ms, state.is_in_photo_mode ? kModePhoto : kModeVideo,
                                 kUnknown, kUnknown});
    case kId<StorageInformation>:
      return pack(StorageInformation{state.uptime_ms});  // none that a ground station can manage
    case kId<CameraCaptureStatus>:
      return pack(CameraCaptureStatus{.time_boot_ms = state.uptime_ms,
                                      .video_status = state.recording,
                                      .image_count = state.photos});
    case kId<VideoStreamInformation>:
      return stream_information(state);
    case kId<VideoStreamStatus>:
      return pack(VideoStreamStatus{stream_of(state)});
    default:
      return std::nullopt;
  }
}

}  // namespace tpu::mavlink
