// The driver's tests trust the simulator to object. These show that it does.
#include <gtest/gtest.h>

#include "driver/sim/packager.h"
#include "driver/sim/sim_controls.h"
#include "tests/driver/rig.h"

namespace tpu::test {
namespace {

using Kind = Hint::Kind;
using sim::Violation;

constexpr size_t kPacket = 512;

class SimCoreTest : public ::testing::Test {
 protected:
  void send(const Hint& hint) {
    core_.write(chip::frame_header(hint), kPacket);
    core_.write(hint.data.empty() ? ByteView(zeros_).first(hint.size) : hint.data, kPacket);
  }
  /// Sends frames up to the first hint that is no write.
  void send_leading_writes(const Executable& executable) {
    for (auto hint = executable.hints.begin(); hint->writes(); ++hint) send(*hint);
  }

  const ModelPtr model_ = sim::package_plain_model(plain_classifier());
  const Operator& op_ = model_->graph().operators[0];
  const Executable &inference_ = op_.package->inference, &caching_ = *op_.package->caching;
  const Hint& instructions_ = inference_.hints[0];
  const Bytes zeros_ = Bytes(4096);
  sim::SimCore core_{{std::make_shared<sim::Twin>(sim::Twins{model_}, op_, Kernels::kReference)}};
};

TEST_F(SimCoreTest, AHeaderJoinedToItsPayload) {
  EXPECT_THROW(core_.write(zeros_, kPacket), Violation);
}

TEST_F(SimCoreTest, AFrameOutOfOrder) { EXPECT_THROW(send(inference_.hints[1]), Violation); }

TEST_F(SimCoreTest, WrongCutAndEmptyPayloads) {
  for (const ByteView payload :
       {ByteView(zeros_).first(instructions_.size), instructions_.data.first(100), ByteView()}) {
    core_.reset();
    core_.write(chip::frame_header(instructions_), kPacket);
    EXPECT_THROW(core_.write(payload, kPacket), Violation);
  }
}

TEST_F(SimCoreTest, RunningWithoutParameters) {
  send_leading_writes(caching_);
  core_.reset();
  send_leading_writes(inference_);
  EXPECT_THROW(core_.output(), Violation);
}

TEST_F(SimCoreTest, RunningAfterAnotherSegmentWasCached) {
  const ModelPtr other = sim::package_plain_model(plain_detector(), op_.package->token);
  const Operator& other_op = other->graph().operators[0];
  for (const bool split : {false, true}) {
    core_ = sim::SimCore(
        {std::make_shared<sim::Twin>(sim::Twins{model_, nullptr, split}, op_, Kernels::kReference),
         std::make_shared<sim::Twin>(sim::Twins{other, nullptr, split}, other_op,
                                     Kernels::kReference)});
    send_leading_writes(caching_);
    send_leading_writes(*other_op.package->caching);
    send_leading_writes(inference_);
    if (split)
      EXPECT_THROW(core_.output(), Violation);
    else
      EXPECT_FALSE(core_.output().empty());
  }
}

TEST_F(SimCoreTest, AWriteAheadOfOutput) {
  send_leading_writes(caching_);
  send_leading_writes(inference_);
  EXPECT_FALSE(core_.output().empty());
  EXPECT_THROW(send(instructions_), Violation);
}

TEST_F(SimCoreTest, ScratchBytesThatChanged) {
  send_leading_writes(caching_);
  send_leading_writes(inference_);
  core_.take_output(core_.output().size());
  EXPECT_THROW(send({Kind::kScratchToChip, 0, 0, inference_.scratch_bytes}), Violation);
}

TEST_F(SimCoreTest, EventsLeftUnread) {
  for (int run = 0; run < 4; ++run) send_leading_writes(caching_);
  EXPECT_THROW(send_leading_writes(caching_), Violation);
}

TEST(SimControls, RegistersNeedTheirWidthAndAWakingCore) {
  std::array<uint8_t, 8> bytes{};
  const usb::ControlSetup core_read{chip::kRegisterRead, chip::kRequest64Bits, 0x4018, 4};
  EXPECT_EQ(sim::RegisterFile().request(core_read, bytes), 8U);
  EXPECT_THROW(sim::RegisterFile().request(core_read, std::span(bytes).first(4)), Violation);
  EXPECT_THROW(sim::RegisterFile(true).request(core_read, bytes), Violation);
  EXPECT_FALSE(sim::RegisterFile().started());
}

TEST(SimControls, FirmwareComesInOrderAndEndsWithAnEmptyBlock) {
  sim::BootLoader loader;
  Bytes block(chip::dfu::kBlockBytes);
  loader.request({chip::dfu::kOut, chip::dfu::kDownload, 0}, block);
  EXPECT_THROW(loader.request({chip::dfu::kOut, chip::dfu::kDownload, 2}, block), Violation);
  EXPECT_FALSE(loader.has_firmware());
  loader.request({chip::dfu::kOut, chip::dfu::kDownload, 1}, {});
  EXPECT_TRUE(loader.has_firmware());
}

}  // namespace
}  // namespace tpu::test
