// tests/rigs/feed/mavlink checks the fields of every message against an independent implementation.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "app/drone-feed/flight/mavlink/camera.h"

namespace tpu::mavlink {
namespace {

using Bytes = std::vector<uint8_t>;
using Ids = std::vector<uint32_t>;

// Written by node-mavlink: the heartbeat of a quadcopter's autopilot, system 7.
const Bytes kAutopilot1 = {0xfe, 0x09, 0x00, 0x07, 0x01, 0x00, 0x00, 0x00, 0x00,
                           0x00, 0x02, 0x03, 0x00, 0x04, 0x03, 0x3e, 0x09};
const Bytes kAutopilot2 = {0xfd, 0x09, 0x00, 0x00, 0x00, 0x07, 0x01, 0x00, 0x00, 0x00, 0x00,
                           0x00, 0x00, 0x00, 0x02, 0x03, 0x00, 0x04, 0x03, 0xa7, 0x6f};
const Bytes kAutopilotSigned = {0xfd, 0x09, 0x01, 0x00, 0x00, 0x07, 0x01, 0x00, 0x00,
                                0x00, 0x00, 0x00, 0x00, 0x00, 0x02, 0x03, 0x00, 0x04,
                                0x03, 0x40, 0x97, 0x01, 0xd8, 0x08, 0x79, 0xd4, 0x63,
                                0x22, 0x2f, 0xf4, 0x87, 0x77, 0x67, 0xaf};

Bytes command(uint16_t id, float first, Address target = {7, 100}, std::array<float, 4> rest = {}) {
  return encode(pack(CommandLong{first, rest[0], rest[1], rest[2], rest[3], 0, 0, id, target.system,
                                 target.component},
                     {255, 190}));
}

class MavlinkCamera : public ::testing::Test {
 protected:
  Ids replies_to(const Bytes& bytes) {
    sent_.clear();
    component_.receive(bytes, [this](const Packet& packet) { camera_.handle(packet); });
    Ids ids;
    for (const Packet& packet : sent_) ids.push_back(packet.id);
    return ids;
  }

  CameraState state_{.uri = "rtsp://192.0.2.1:8554/feed"};
  std::vector<Packet> sent_;
  int marks_ = 0;
  Component component_{0, [this](std::span<const uint8_t> bytes) {
                         Parser().feed(bytes,
                                       [this](const Packet& packet) { sent_.push_back(packet); });
                       }};
  Camera camera_{component_,
                 {.describe = [this] { return state_; },
                  .record = [this](bool wanted) { state_.recording = wanted; },
                  .mark = [this] { return ++marks_ > 0; }}};
};

// Its xgyro of -2 and zgyro of 5 read as the start of a long MAVLink 1 packet that we know.
TEST(MavlinkParser, AMessageThatWeDoNotKnowHoldsUpNoneBehindIt) {
  Bytes stream = {0xfd, 19, 0, 0, 0, 7, 1, 27, 0, 0};  // RAW_IMU
  stream.resize(stream.size() + 14, 1);
  stream.insert(stream.end(), {0xfe, 0xff, 0, 0, 5, 0, 0x12});
  stream.insert(stream.end(), kAutopilot2.begin(), kAutopilot2.end());
  int heard = 0;
  Parser().feed(stream, [&](const Packet& /*packet*/) { ++heard; });
  EXPECT_EQ(heard, 1);
}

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
  Packet other{.id = kId<Heartbeat>, .sender = {255, 190}, .payload = {0, 0, 0, 0, 6, 8}};
  EXPECT_EQ(replies_to(encode(other)), Ids{});
  ASSERT_EQ(replies_to(kAutopilot1), Ids{kId<Heartbeat>});
  EXPECT_EQ(sent_[0].sender.system, 7);
  EXPECT_EQ(sent_[0].sender.component, 100);
  other = {.id = kId<Heartbeat>, .sender = {9, 1}, .payload = {0, 0, 0, 0, 2, 3}};
  replies_to(encode(other));
  EXPECT_EQ(replies_to(command(521, 1, {9, 100})), Ids{});
}

TEST_F(MavlinkCamera, AnswersOldRequestsAndNewAlike) {
  replies_to(kAutopilot2);
  for (const auto& [old, id] :
       {std::pair(521, kId<CameraInformation>), std::pair(522, kId<CameraSettings>),
        std::pair(525, kId<StorageInformation>), std::pair(527, kId<CameraCaptureStatus>),
        std::pair(2504, kId<VideoStreamInformation>), std::pair(2505, kId<VideoStreamStatus>)}) {
    EXPECT_EQ(replies_to(command(old, 1)), (Ids{kId<CommandAck>, id}));
    EXPECT_EQ(replies_to(command(512, static_cast<float>(id))), (Ids{kId<CommandAck>, id}));
    EXPECT_EQ(sent_[0].payload[2], 0) << "accepted";
  }
}

TEST_F(MavlinkCamera, RefusesWhatItCannotDoAndLeavesOthersCommandsAlone) {
  replies_to(kAutopilot2);
  constexpr uint16_t kArm = 400;
  ASSERT_EQ(replies_to(command(kArm, 1)), Ids{kId<CommandAck>});
  EXPECT_EQ(sent_[0].payload[2], 3) << "unsupported";
  EXPECT_EQ(replies_to(command(kArm, 1, {7, 1})), Ids{});
  EXPECT_EQ(replies_to(command(kArm, 1, {7, 0})), Ids{});
  for (const float id : {76.F, -1.F, 1e30F, NAN}) {
    ASSERT_EQ(replies_to(command(512, id)), Ids{kId<CommandAck>});
    EXPECT_NE(sent_[0].payload[2], 0);
  }
  state_.uri.clear();
  ASSERT_EQ(replies_to(command(2504, 0)), Ids{kId<CommandAck>});
  EXPECT_EQ(sent_[0].payload[2], 2) << "denied";
}

TEST_F(MavlinkCamera, RecordsAndTakesSinglePhotosIfItCan) {
  replies_to(kAutopilot2);
  const auto result = [&](uint16_t id, std::array<float, 4> rest = {}) {
    replies_to(command(id, 0, {7, 100}, rest));
    return CommandResult(sent_.at(0).payload[2]);
  };
  EXPECT_EQ(result(2500), CommandResult::kUnsupported);
  EXPECT_EQ(result(2000, {0, 1}), CommandResult::kUnsupported);
  state_.can_record = state_.can_mark = true;
  EXPECT_EQ(result(2500), CommandResult::kAccepted);
  EXPECT_TRUE(state_.recording);
  EXPECT_EQ(result(2501), CommandResult::kAccepted);
  EXPECT_FALSE(state_.recording);
  EXPECT_EQ(result(2000, {2, 0}), CommandResult::kDenied) << "a photo every 2 s";
  EXPECT_EQ(replies_to(command(2000, 0, {7, 100}, {0, 1, 5})),
            (Ids{kId<CommandAck>, kId<CameraImageCaptured>}));
  EXPECT_EQ(result(2000, {0, 1, 5}), CommandResult::kAccepted) << "the same, sent again";
  EXPECT_EQ(result(203, {0, 0, 0, 1}), CommandResult::kAccepted);
  EXPECT_EQ(marks_, 2);
}

TEST_F(MavlinkCamera, StartsInTheModeThatHasAPhotoButtonAndCanLeaveIt) {
  replies_to(kAutopilot2);
  state_.can_record = state_.recording = state_.can_mark = true;
  const auto mode = [&] {
    replies_to(command(522, 1));
    return int{sent_.at(1).as<CameraSettings>().value().mode_id};
  };
  replies_to(command(521, 1));
  EXPECT_EQ(sent_.at(1).as<CameraInformation>().value().flags & 31, 31U) << "both, in either mode";
  EXPECT_EQ(mode(), 0);
  replies_to(command(530, 0, {7, 100}, {1}));
  EXPECT_EQ(mode(), 1);
  replies_to(command(530, 0, {7, 100}, {0}));
  EXPECT_EQ(mode(), 0);
  EXPECT_TRUE(state_.recording);
  state_.can_mark = false;
  EXPECT_EQ(mode(), 1);
}

TEST_F(MavlinkCamera, LeavesTheAutopilotsTriggersToAnotherCamera) {
  state_.can_mark = true;
  replies_to(kAutopilot2);
  const Packet own = sent_.at(0);
  replies_to(encode(own));
  EXPECT_EQ(component_.address().component, 100) << "that was its own, sent back";
  replies_to(encode(pack(Heartbeat{.type = 30, .autopilot = 8}, {7, 100})));
  EXPECT_EQ(int{component_.own_heartbeat().as<Heartbeat>().value().type}, 0);
  EXPECT_EQ(replies_to(command(2000, 0, {7, 100}, {0, 1})), Ids{});
  EXPECT_EQ(replies_to(command(2000, 0, {0, 0}, {0, 1})), Ids{});
  EXPECT_EQ(replies_to(command(2000, 0, {7, 105}, {0, 1})).size(), 2U);
}

TEST_F(MavlinkCamera, SendsNoHeartbeatThatCouldHoldOffTheFailsafe) {
  replies_to(kAutopilot2);
  replies_to(encode(pack(Heartbeat{.type = 6, .autopilot = 8}, {7, 190})));
  component_.send(component_.own_heartbeat());
  EXPECT_TRUE(sent_.empty());
  Component usual(255, [](std::span<const uint8_t>) { ADD_FAILURE(); });
  usual.send(usual.own_heartbeat());
}

TEST_F(MavlinkCamera, DoesNotJoinAnAntennaTracker) {
  replies_to(encode(pack(Heartbeat{.type = 5, .autopilot = 3}, {2, 1})));
  replies_to(kAutopilot2);
  EXPECT_EQ(component_.address().system, 7);
}

TEST(MavlinkText, LosesOnlyWholeCharactersOfItsLabel) {
  const auto sent = [](const std::string& text) {
    return std::string(reinterpret_cast<const char*>(status_text(text).payload.data()) + 1);
  };
  EXPECT_EQ(sent(std::string(60, 'x')), std::string(50, 'x'));
  EXPECT_EQ(sent(std::string(49, 'x') + "\u00e9"), std::string(49, 'x'));
  const auto kanji = [](int count) {
    std::string label;
    while (count-- > 0) label += "\u4eba";
    return label;
  };
  EXPECT_EQ(sent(kanji(16) + " 142 M NE +2"), kanji(12) + " 142 M NE +2");
  EXPECT_EQ(sent(kanji(16) + " SEEN"), kanji(15) + " SEEN");
  EXPECT_EQ(sent("PERSON 42 M NE +2"), "PERSON 42 M NE +2");
}

}  // namespace
}  // namespace tpu::mavlink
