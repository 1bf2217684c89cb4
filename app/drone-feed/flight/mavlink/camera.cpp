#include "app/drone-feed/flight/mavlink/camera.h"

#include <utility>

namespace tpu::mavlink {
namespace {

constexpr uint8_t kEveryone = 0;

enum CommandId : uint16_t {
  kTriggerShutter = 203,
  kRequestMessage = 512,
  kRequestCameraInformation = 521,
  kRequestCameraSettings = 522,
  kRequestStorageInformation = 525,
  kRequestCaptureStatus = 527,
  kSetMode = 530,
  kTakePhotos = 2000,
  kStopPhotos = 2001,
  kStartRecording = 2500,
  kStopRecording = 2501,
  kStartStreaming = 2502,
  kRequestStreamInformation = 2504,
  kRequestStreamStatus = 2505,
};

struct Request {
  uint32_t message;
  float stream = 0;  // 0 asks for all
};

/// REQUEST_MESSAGE, or one of the older commands that each ask for one message.
std::optional<Request> read_request(const Command& command) {
  const float first = command.parameters[0];
  switch (command.id) {
    case kRequestMessage:
      if (!(first >= 0 && first < (1 << 24))) return std::nullopt;
      return Request{static_cast<uint32_t>(first), command.parameters[1]};
    case kRequestCameraInformation:
      return Request{kId<CameraInformation>};
    case kRequestCameraSettings:
      return Request{kId<CameraSettings>};
    case kRequestStorageInformation:
      return Request{kId<StorageInformation>};
    case kRequestCaptureStatus:
      return Request{kId<CameraCaptureStatus>};
    case kRequestStreamInformation:
      return Request{kId<VideoStreamInformation>, first};
    case kRequestStreamStatus:
      return Request{kId<VideoStreamStatus>, first};
    default:
      return std::nullopt;
  }
}

std::optional<Packet> fulfil(const Request& request, const CameraState& state) {
  const bool about_stream =
      request.message == kId<VideoStreamInformation> || request.message == kId<VideoStreamStatus>;
  if (about_stream && (state.uri.empty() || request.stream > 1)) return std::nullopt;
  return report(request.message, state);
}

}  // namespace

void Camera::handle(const Packet& packet) {
  const auto command = read_command(packet);
  if (!command) return;
  const Address target = command->target, self = component_.address();
  // Our answer to a command for all cameras would end its repeats, which the other may need.
  const bool is_for_all = target.component == kEveryone && !component_.has_other_camera();
  if ((target.system == self.system || target.system == kEveryone) &&
      (target.component == self.component || is_for_all)) {
    answer(*command, packet.sender);
  }
}

void Camera::answer(const Command& command, Address asker) {
  CameraState state = actions_.describe();
  state.photos = photos_;
  // QGroundControl has a photo button only in photo mode, and cannot go there while it records.
  state.is_in_photo_mode = state.can_mark && !wants_video_mode_;
  const auto request = read_request(command);
  std::optional<Packet> reply = request ? fulfil(*request, state) : std::nullopt;
  if (request && request->message == kId<Heartbeat>) reply = component_.own_heartbeat();
  const CommandResult result = reply     ? CommandResult::kAccepted
                               : request ? CommandResult::kDenied
                                         : obey(command, state);
  // A command to all is probably the autopilot's, and a refusal of ours would be taken for its.
  if (result != CommandResult::kAccepted && command.target.component == kEveryone) return;
  if (std::exchange(state.photos, photos_) != photos_) reply = image_captured(state);
  component_.send(acknowledgement(command.id, result, asker));
  if (reply) component_.send(*reply);
}

CommandResult Camera::obey(const Command& command, const CameraState& state) {
  const bool about_recording = command.id == kStartRecording || command.id == kStopRecording;
  if (about_recording && state.can_record) {
    actions_.record(command.id == kStartRecording);
    return CommandResult::kAccepted;
  }
  if (command.id == kSetMode && state.can_record && state.can_mark) {
    wants_video_mode_ = command.parameters[1] == 1;
    return CommandResult::kAccepted;
  }
  if (command.id == kTakePhotos && state.can_mark) {
    const auto [camera, interval, count, number] = command.parameters;
    const bool is_series = count > 1 || (count == 0 && interval > 0);
    return is_series ? CommandResult::kDenied : take_photo(number);
  }
  if (command.id == kTriggerShutter && state.can_mark && command.shoots) return take_photo(0);
  // The stream always runs, and a series of photos never does.
  const bool is_so = command.id == kStartStreaming || (command.id == kStopPhotos && state.can_mark);
  return is_so ? CommandResult::kAccepted : CommandResult::kUnsupported;
}

// A command that is sent again, because its answer was lost, has the same number.
CommandResult Camera::take_photo(float number) {
  if (number > 0 && number == last_photo_number_) return CommandResult::kAccepted;
  if (!actions_.mark()) return CommandResult::kFailed;
  last_photo_number_ = number;
  ++photos_;
  return CommandResult::kAccepted;
}

}  // namespace tpu::mavlink
