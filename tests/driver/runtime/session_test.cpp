#include <gtest/gtest.h>

#include <algorithm>
#include <thread>

#include "driver/model/graph_builder.h"
#include "driver/model/package_writer.h"
#include "driver/model/relayout.h"
#include "driver/model/tflite_writer.h"
#include "driver/sim/packager.h"
#include "tests/driver/rig.h"
#include "tests/support/allocations.h"
#include "tests/support/corpus.h"
#include "tests/support/errors.h"
#include "tests/support/scratch_folder.h"
#include "tpuinfer/file.h"

namespace tpu::test {
namespace {

using namespace std::chrono_literals;
using enum DataType;

const SessionOptions kOnSim{.backend = Backend::kSim, .kernels = Kernels::kReference};

/// Two inputs and two outputs of one type, each output a rearrangement of both inputs.
ModelPtr two_by_two(DataType type) {
  const Quantization scale = type == kFloat32 ? Quantization() : per_tensor(0.5F, 0);
  GraphBuilder builder;
  const int a = builder.add_input("a", type, {1, 9, 7, 3}, scale),
            b = builder.add_input("b", type, {1, 9, 7, 2}, scale);
  const int wide = builder.add_tensor("wide", type, {1, 9, 7, 5}, scale),
            swapped = builder.add_tensor("swapped", type, {1, 9, 7, 7}, scale);
  builder.add_operator(OpCode::kConcatenation, {a, b}, {wide}, {.axis = 3});
  builder.add_operator(OpCode::kConcatenation, {b, wide}, {swapped}, {.axis = 3});
  builder.mark_output(swapped);
  builder.mark_output(wide);
  return Model::from_bytes(write_tflite(builder.graph(), ""), "two by two");
}

TEST(Session, TheSimulatorEqualsTheCpuOnBothLinks) {
  ASSERT_NE(expected_on_noise(plain_classifier(), 1), expected_on_noise(plain_classifier(), 2));
  for (const usb::Speed speed : {usb::Speed::kFull, usb::Speed::kHigh, usb::Speed::kSuper})
    for (const ModelPtr& plain : {plain_classifier(), plain_detector(), two_by_two(kUint8),
                                  two_by_two(kInt8), two_by_two(kInt16), two_by_two(kFloat32)}) {
      const ModelPtr packaged = sim::package_plain_model(plain);
      Rig rig({packaged}, {.speed = speed});
      {
        Session session(packaged, rig.options());
        for (unsigned seed = 0; seed < 4; ++seed)
          EXPECT_EQ(run_on_noise(session, seed), expected_on_noise(plain, seed)) << plain->name();
        EXPECT_EQ(session.backend(), Backend::kSim);
        EXPECT_EQ(session.stats().speed, speed);
        EXPECT_EQ(session.stats().inferences, 4U);
      }
      const sim::SimReport report = rig.coral().report();
      EXPECT_EQ(report.violations, std::vector<std::string>());
      EXPECT_EQ(report.firmware_loads, 1U);
      EXPECT_EQ(report.caching_runs, 1U);
      EXPECT_TRUE(report.asleep);
    }
}

TEST(Session, LargeChunksGiveTheSameOutputs) {
  const ModelPtr plain = two_by_two(kFloat32), packaged = sim::package_plain_model(plain);
  Rig rig({packaged});
  SessionOptions options = rig.options();
  options.large_chunks = true;
  Session session(packaged, options);
  EXPECT_EQ(run_on_noise(session, 1), expected_on_noise(plain, 1));
  EXPECT_EQ(session.stats().faults, 0U);
}

TEST(Session, AClosedCoralOpensAgainWithoutFirmware) {
  const ModelPtr packaged = sim::package_plain_model(plain_classifier());
  Rig rig({packaged});
  SessionOptions options = rig.options();
  for (const ClockRate clock :
       {ClockRate::kLow, ClockRate::kMedium, ClockRate::kHigh, ClockRate::kMax}) {
    options.clock = clock;
    Session session(packaged, options);
    EXPECT_EQ(run_on_noise(session, 1), expected_on_noise(plain_classifier(), 1));
    options.firmware = nullptr;
  }
  EXPECT_EQ(rig.coral().report().violations, std::vector<std::string>());
}

TEST(Session, SignedInputsAreFlippedOnlyForTheChip) {
  const ModelPtr plain = two_by_two(kInt8);
  Session on_chip(plain, kOnSim), on_cpu(plain, {.backend = Backend::kCpu});
  EXPECT_TRUE(on_chip.input_is_flipped(1));
  EXPECT_FALSE(on_cpu.input_is_flipped(1));
  Slot slot = on_chip.try_acquire().value();
  slot.set_input(1, Bytes(slot.input(1).size(), 0x7F));
  EXPECT_EQ(slot.input(1).back(), 0xFF);
}

TEST(Session, RawOutputWithItsLayoutIsTheTensor) {
  Session session(two_by_two(kInt8), kOnSim);
  const Bytes a = noise(session.model(), 1, 0), b = noise(session.model(), 1, 1);
  Slot slot = session.run(std::array<ByteView, 2>{a, b});
  const int index = session.model().graph().outputs[0];
  const RawOutput raw = slot.raw(index).value();
  Bytes dense(slot.tensor(index).size());
  EXPECT_GT(raw.bytes.size(), dense.size());
  from_wire(*raw.layout, raw.bytes, dense);
  EXPECT_TRUE(std::ranges::equal(dense, slot.tensor(index)));
  EXPECT_FALSE(slot.raw(session.model().graph().inputs[0]));
}

TEST(Session, SlotsComeBackInOrderAcrossThreads) {
  constexpr unsigned kCount = 60;
  for (const Backend backend : {Backend::kSim, Backend::kCpu}) {
    Session session(plain_classifier(), {.backend = backend, .kernels = Kernels::kReference});
    std::jthread producer([&] {
      for (unsigned seed = 0; seed < kCount; ++seed) {
        std::optional<Slot> slot;
        if (!eventually([&] { return (slot = session.try_acquire()).has_value(); })) return;
        slot->set_input(0, noise(session.model(), seed));
        session.submit(std::move(*slot));
      }
    });
    for (unsigned seed = 0; seed < kCount; ++seed) {
      Slot slot = session.collect(20s).value();
      EXPECT_EQ(outputs_of(slot, session.model()), expected_on_noise(plain_classifier(), seed));
    }
    EXPECT_EQ(session.in_flight(), 0U);
  }
}

TEST(Session, CollectEndsAtItsLimitOrOnInterrupt) {
  Session session(plain_classifier(), kOnSim);
  EXPECT_FALSE(session.collect(1ms));
  session.interrupt();
  EXPECT_FALSE(session.collect(std::chrono::milliseconds::max()));
}

TEST(Session, WrongUseIsNamed) {
  Session session(plain_classifier(), kOnSim);
  const Bytes small(5);
  EXPECT_TRUE(fails_with([&] { session.run(small); }, ErrorCode::kInvalidArgument,
                         {"'image'", "3072 bytes, not 5"}));
  EXPECT_TRUE(fails_with([&] { session.run(std::span<const ByteView>()); },
                         ErrorCode::kInvalidArgument, {"takes 1 input"}));
  EXPECT_TRUE(fails_with([&] { session.try_acquire()->output(0); }, ErrorCode::kInvalidArgument,
                         {"after it has run"}));
  for (const char* device : {"pci", "usb:", "usb:1-", "usb:1.2", "usb:-1", "usb:1-2..3"})
    EXPECT_TRUE(fails_with(
        [&] { Session(plain_classifier(), {.backend = Backend::kSim, .device = device}); },
        ErrorCode::kInvalidArgument, {device, "usb:1-1.2"}));
}

TEST(Session, BackendsFollowTheModel) {
  Rig rig({});
  SessionOptions options = rig.options();
  EXPECT_TRUE(fails_with([&] { Session(plain_classifier(), options); }, ErrorCode::kInvalidArgument,
                         {"edgetpu_compiler"}));
  options.backend = Backend::kAuto;
  EXPECT_EQ(Session(plain_classifier(), options).backend(), Backend::kCpu);
  ASSERT_EQ(rig.warnings().size(), 1U);
  EXPECT_NE(rig.warnings()[0].find("runs on the CPU"), std::string::npos);
}

TEST(Session, TheSimulatorsPackageNeverGoesToARealBus) {
  struct RealBus : usb::Bus {
    std::vector<usb::DeviceInfo> list() override { throw std::logic_error("the bus was touched"); }
    std::unique_ptr<usb::Connection> open(const std::string&) override {
      throw std::logic_error("the bus was touched");
    }
  };
  const ModelPtr packaged = sim::package_plain_model(plain_classifier());
  EXPECT_TRUE(fails_with([&] { Session(packaged, {.bus = std::make_shared<RealBus>()}); },
                         ErrorCode::kInvalidArgument, {"not compiled"}));
}

/// Requantises on the host, copies on the chip, requantises, copies on the chip again, and adds the
/// first result on the host. The plain form has a RESHAPE in place of each Edge TPU operator.
Bytes sandwich(bool compiled) {
  GraphBuilder builder;
  const Shape shape = {1, 6, 5, 3};
  const auto add = [&](const char* name, DataType type, int zero) {
    return builder.add_tensor(name, type, shape, per_tensor(1, zero));
  };
  std::deque<Bytes> packages;
  const auto copy = [&](int from, int to) {
    Operator& op =
        builder.add_operator(compiled ? OpCode::kCustom : OpCode::kReshape, {from}, {to});
    if (!compiled) return;
    const Tensor& tensor = builder.graph().tensors[from];
    const Bytes instructions(16, static_cast<uint8_t>(from));
    const std::vector<Hint> hints = {{.kind = Hint::Kind::kInstructions, .data = instructions},
                                     {Hint::Kind::kInput, 0, 0, padded_input_bytes(tensor)},
                                     {Hint::Kind::kOutput, 0, 0, padded_output_bytes(tensor)},
                                     {Hint::Kind::kInterrupt}};
    op.custom_code = kEdgeTpuOp;
    op.package = std::make_shared<Package>(
        Package{packages.emplace_back(write_package({hints, {tensor}, {tensor}}, {}, 0))});
  };
  const int input = builder.add_input("input", kUint8, shape, per_tensor(1, 128));
  const int before = add("before", kInt8, 0), first = add("first", kInt8, 0),
            between = add("between", kInt8, 9), second = add("second", kInt8, 9);
  const int sum = builder.add_tensor("sum", kInt8, shape, per_tensor(2, 0));
  builder.add_operator(OpCode::kQuantize, {input}, {before});
  copy(before, first);
  builder.add_operator(OpCode::kQuantize, {first}, {between});
  copy(between, second);
  builder.add_operator(OpCode::kAdd, {second, before}, {sum});
  builder.mark_output(sum);
  builder.mark_output(between);
  return write_tflite(builder.graph(), "");
}

TEST(Session, HostOperatorsStandBeforeBetweenAndAfterTheChip) {
  const ScratchFolder folder;
  write_file(folder / "m_edgetpu.tflite", sandwich(true));
  const ModelPtr compiled = Model::load(folder / "m_edgetpu.tflite");
  EXPECT_TRUE(fails_with([&] { Session(compiled, kOnSim); }, ErrorCode::kNotFound, {"m.tflite"}));
  write_file(folder / "m.tflite", plain_classifier()->bytes());
  EXPECT_TRUE(fails_with([&] { Session(compiled, kOnSim); }, ErrorCode::kInvalidArgument,
                         {"is not the model", "'before'"}));

  write_file(folder / "m.tflite", sandwich(false));
  Session session(compiled, kOnSim);
  for (unsigned seed = 0; seed < 3; ++seed)
    EXPECT_EQ(run_on_noise(session, seed),
              expected_on_noise(Model::load(folder / "m.tflite"), seed));
  EXPECT_EQ(session.stats().caching_runs, 0U);
  EXPECT_EQ(Session(compiled, {.backend = Backend::kCpu}).model().name(), "m.tflite");
}

uint64_t allocations_in_three_runs(const ModelPtr& model) {
  Session session(model, {.backend = Backend::kSim});
  const Bytes input = noise(*model, 1);
  const auto run = [&] { return session.run(input).output(0).size(); };
  run();
  const uint64_t before = allocations();
  const size_t bytes = run() + run() + run();
  const uint64_t made = allocations() - before;
  EXPECT_GT(before, 0U);
  EXPECT_GT(bytes, 0U);
  return made;
}

TEST(Session, AnInferenceAllocatesNothing) {
  EXPECT_EQ(allocations_in_three_runs(plain_detector()), 0U);
}

TEST(SessionOnCorpus, AnSsdInferenceAllocatesNothing) {
  REQUIRE_CORPUS();
  EXPECT_EQ(
      allocations_in_three_runs(corpus_model("mobilenet_ssd_v2_coco_quant_postprocess_edgetpu")),
      0U);
}

TEST(SessionOnCorpus, CompiledModelsOnTheSimulatorEqualTheirTwins) {
  REQUIRE_CORPUS();
  for (const std::string name :
       {"mobilenet_v1_0.25_128_quant", "gabor_64x64_7k_4o_2s",
        "mobilenet_ssd_v2_coco_quant_postprocess", "movenet_single_pose_lightning_ptq",
        "yolov5n-int8", "deeplabv3_mnv2_dm05_pascal_quant"}) {
    Session session(corpus_model(name + "_edgetpu"), kOnSim);
    EXPECT_TRUE(run_on_noise(session, 1) == expected_on_noise(corpus_model(name), 1)) << name;
    EXPECT_EQ(session.stats().faults, 0U) << name;
  }
}

}  // namespace
}  // namespace tpu::test
