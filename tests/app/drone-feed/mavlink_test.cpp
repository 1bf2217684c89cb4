// tests/rigs/mavlink checks the fields of every message against an independent implementation.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <random>

#include "app/drone-feed/mavlink/camera.h"

namespace tpu::mavlink {
namespace {

using Bytes = std::vector<uint8_t>;
using Ids = std::vector<MessageId>;
using enum MessageId;

// Written by node-mavlink: the heartbeat of a quadcopter's autopilot, system 7.
const Bytes kAutopilot1 = {0xfe, 0x09, 0x00, 0x07, 0x01, 0x00, 0x00, 0x00, 0x00,
                           0x00, 0x02, 0x03, 0x00, 0x04, 0x03, 0x3e, 0x09};
const Bytes kAutopilot2 = {0xfd, 0x09, 0x00, 0x00, 0x00, 0x07, 0x01, 0x00, 0x00, 0x00, 0x00,
                           0x00, 0x00, 0x00, 0x02, 0x03, 0x00, 0x04, 0x03, 0xa7, 0x6f};
const Bytes kAutopilotSigned = {0xfd, 0x09, 0x01, 0x00, 0x00, 0x07, 0x01, 0x00, 0x00,
                                0x00, 0x00, 0x00, 0x00, 0x00, 0x02, 0x03, 0x00, 0x04,
                                0x03, 0x40, 0x97, 0x01, 0xd8, 0x08, 0x79, 0xd4, 0x63,
                                0x22, 0x2f, 0xf4, 0x87, 0x77, 0x67, 0xaf};

Bytes command(uint16_t id, float first, Address target = {7, 100}) {
  Packet packet{.id = kCommandLong, .sender = {255, 190}};
  std::memcpy(&packet.payload[0], &first, sizeof first);
  std::memcpy(&packet.payload[28], &id, sizeof id);
  packet.payload[30] = target.system;
  packet.payload[31] = target.component;
  return encode(packet);
}

class MavlinkCamera : public ::testing::Test {
 protected:
  Ids replies_to(const Bytes& bytes) {
    sent_.clear();
    camera_.receive(bytes);
    Ids ids;
    for (const Packet& packet : sent_) ids.push_back(packet.id);
    return ids;
  }

  CameraState state_{.uri = "rtsp://192.0.2.1:8554/feed"};
  std::vector<Packet> sent_;
  Camera camera_{0, [this] { return state_; },
                 [this](std::span<const uint8_t> bytes) {
                   Parser().feed(bytes, [this](const Packet& packet) { sent_.push_back(packet); });
                 }};
};

TEST(MavlinkParser, FindsPacketsAmongNoiseHoweverTheyAreCut) {
  std::mt19937 random(1);
  Bytes stream;
  for (int round = 0; round < 200; ++round) {
    for (const Bytes* packet : {&kAutopilot1, &kAutopilot2, &kAutopilotSigned}) {
      for (int noise = random() % 40; noise > 0; --noise)
        stream.push_back(random() % 4 ? random() : 0xfd);
      stream.insert(stream.end(), packet->begin(), packet->end());
    }
    Bytes damaged = kAutopilot2;
    damaged[1 + random() % (damaged.size() - 1)] ^= 0x10;
    stream.insert(stream.end(), damaged.begin(), damaged.end());
  }
  stream.resize(stream.size() + 300);
  Parser parser;
  int found = 0;
  for (std::span<const uint8_t> rest = stream; !rest.empty();) {
    const size_t piece = std::min<size_t>(random() % 50, rest.size());
    parser.feed(rest.first(piece), [&](const Packet& packet) {
      EXPECT_TRUE(is_autopilot_heartbeat(packet) && packet.sender.system == 7);
      EXPECT_EQ(encode(packet), kAutopilot2);
      ++found;
    });
    rest = rest.subspan(piece);
  }
  EXPECT_EQ(found, 600);
}

TEST_F(MavlinkCamera, TakesTheFirstAutopilotsSystemAndNoOther) {
  Packet other{.id = kHeartbeat, .sender = {255, 190}, .payload = {0, 0, 0, 0, 6, 8}};
  EXPECT_EQ(replies_to(encode(other)), Ids{});
  ASSERT_EQ(replies_to(kAutopilot1), Ids{kHeartbeat});
  EXPECT_EQ(sent_[0].sender.system, 7);
  EXPECT_EQ(sent_[0].sender.component, 100);
  other = {.id = kHeartbeat, .sender = {9, 1}, .payload = {0, 0, 0, 0, 2, 3}};
  replies_to(encode(other));
  EXPECT_EQ(replies_to(command(521, 1, {9, 100})), Ids{});
}

TEST_F(MavlinkCamera, AnswersOldRequestsAndNewAlike) {
  replies_to(kAutopilot2);
  for (const auto& [old, id] :
       {std::pair(521, kCameraInformation), std::pair(522, kCameraSettings),
        std::pair(525, kStorageInformation), std::pair(527, kCameraCaptureStatus),
        std::pair(2504, kVideoStreamInformation), std::pair(2505, kVideoStreamStatus)}) {
    EXPECT_EQ(replies_to(command(old, 1)), (Ids{kCommandAck, id}));
    EXPECT_EQ(replies_to(command(512, static_cast<float>(id))), (Ids{kCommandAck, id}));
    EXPECT_EQ(sent_[0].payload[2], 0) << "accepted";
  }
}

TEST_F(MavlinkCamera, RefusesWhatItCannotDoAndLeavesOthersCommandsAlone) {
  replies_to(kAutopilot2);
  constexpr uint16_t kArm = 400;
  ASSERT_EQ(replies_to(command(kArm, 1)), Ids{kCommandAck});
  EXPECT_EQ(sent_[0].payload[2], 3) << "unsupported";
  EXPECT_EQ(replies_to(command(kArm, 1, {7, 1})), Ids{});
  EXPECT_EQ(replies_to(command(kArm, 1, {7, 0})), Ids{});
  for (const float id : {76.F, -1.F, 1e30F, NAN}) {
    ASSERT_EQ(replies_to(command(512, id)), Ids{kCommandAck});
    EXPECT_NE(sent_[0].payload[2], 0);
  }
  state_.uri.clear();
  ASSERT_EQ(replies_to(command(2504, 0)), Ids{kCommandAck});
  EXPECT_EQ(sent_[0].payload[2], 2) << "denied";
}

}  // namespace
}  // namespace tpu::mavlink
