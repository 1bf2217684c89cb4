#include "app/drone-feed/mavlink/camera.h"

namespace tpu::mavlink {
namespace {

constexpr uint8_t kCameraComponent = 100;
constexpr uint8_t kEveryone = 0;

enum CommandId : uint16_t {
  kRequestMessage = 512,
  kRequestCameraInformation = 521,
  kRequestCameraSettings = 522,
  kRequestStorageInformation = 525,
  kRequestCaptureStatus = 527,
  kStartStreaming = 2502,
  kRequestStreamInformation = 2504,
  kRequestStreamStatus = 2505,
};

struct Request {
  MessageId message;
  float stream = 0;  // 0 asks for all
};

/// REQUEST_MESSAGE, or one of the older commands that each ask for one message.
std::optional<Request> read_request(const Command& command) {
  switch (command.id) {
    case kRequestMessage:
      if (!(command.first >= 0 && command.first < (1 << 24))) return std::nullopt;
      return Request{MessageId(static_cast<uint32_t>(command.first)), command.second};
    case kRequestCameraInformation:
      return Request{MessageId::kCameraInformation};
    case kRequestCameraSettings:
      return Request{MessageId::kCameraSettings};
    case kRequestStorageInformation:
      return Request{MessageId::kStorageInformation};
    case kRequestCaptureStatus:
      return Request{MessageId::kCameraCaptureStatus};
    case kRequestStreamInformation:
      return Request{MessageId::kVideoStreamInformation, command.first};
    case kRequestStreamStatus:
      return Request{MessageId::kVideoStreamStatus, command.first};
    default:
      return std::nullopt;
  }
}

std::optional<Packet> fulfil(const Request& request, const CameraState& state) {
  const bool about_stream = request.message == MessageId::kVideoStreamInformation ||
                            request.message == MessageId::kVideoStreamStatus;
  if (about_stream && (state.uri.empty() || request.stream > 1)) return std::nullopt;
  return report(request.message, state);
}

}  // namespace

Camera::Camera(uint8_t system_id, Describe describe, Send send)
    : has_system_id_(system_id != 0),
      self_{has_system_id_ ? system_id : uint8_t{1}, kCameraComponent},
      describe_(std::move(describe)),
      send_(std::move(send)) {}

void Camera::receive(std::span<const uint8_t> bytes) {
  parser_.feed(bytes, [this](const Packet& packet) { handle(packet); });
}

void Camera::send_heartbeat() { send(heartbeat()); }

void Camera::handle(const Packet& packet) {
  if (!has_system_id_ && is_autopilot_heartbeat(packet)) {
    has_system_id_ = true;
    self_.system = packet.sender.system;
    send_heartbeat();
  }
  const auto command = read_command(packet);
  if (!command) return;
  const Address target = command->target;
  if ((target.system == self_.system || target.system == kEveryone) &&
      (target.component == self_.component || target.component == kEveryone)) {
    answer(*command, packet.sender);
  }
}

void Camera::answer(const Command& command, Address asker) {
  const auto request = read_request(command);
  const auto reply = request ? fulfil(*request, describe_()) : std::nullopt;
  // The stream always runs, so there is nothing to do to start it.
  const bool accepted = reply || command.id == kStartStreaming;
  // A command to all is probably the autopilot's, and a refusal of ours would be taken for its.
  if (!accepted && command.target.component == kEveryone) return;
  const CommandResult refusal = request ? CommandResult::kDenied : CommandResult::kUnsupported;
  send(acknowledgement(command.id, accepted ? CommandResult::kAccepted : refusal, asker));
  if (reply) send(*reply);
}

void Camera::send(Packet packet) {
  packet.sender = self_;
  packet.sequence = sequence_++;
  send_(encode(packet));
}

}  // namespace tpu::mavlink
