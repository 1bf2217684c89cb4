#include <gtest/gtest.h>

#include <thread>

#include "driver/model/graph_builder.h"
#include "driver/model/tflite_writer.h"
#include "driver/sim/packager.h"
#include "tests/driver/rig.h"
#include "tests/support/errors.h"

namespace tpu::test {
namespace {

using namespace std::chrono_literals;
using sim::package_plain_model;

void alternate(Rig& rig, const ModelPtr& first, const ModelPtr& second) {
  Session one(first, rig.options()), other(second, rig.options());
  for (unsigned seed = 0; seed < 4; ++seed) {
    EXPECT_EQ(run_on_noise(one, seed), expected_on_noise(plain_classifier(), seed));
    EXPECT_EQ(run_on_noise(other, seed), expected_on_noise(plain_detector(), seed));
  }
  EXPECT_EQ(rig.coral().report().violations, std::vector<std::string>());
}

TEST(Sharing, ModelsCompiledTogetherAreCachedOnceEach) {
  const ModelPtr first = package_plain_model(plain_classifier(), 7),
                 second = package_plain_model(plain_detector(), 7);
  Rig rig({first, second});
  alternate(rig, first, second);
  EXPECT_EQ(rig.coral().report().caching_runs, 2U);
  EXPECT_EQ(rig.warnings(), std::vector<std::string>());
}

TEST(Sharing, OtherModelsReloadWithOneWarning) {
  const ModelPtr first = package_plain_model(plain_classifier()),
                 second = package_plain_model(plain_detector());
  Rig rig({first, second});
  alternate(rig, first, second);
  EXPECT_EQ(rig.coral().report().caching_runs, 8U);
  ASSERT_EQ(rig.warnings().size(), 1U);
  EXPECT_NE(rig.warnings()[0].find("edgetpu_compiler"), std::string::npos);
}

TEST(Sharing, ALongQueueDoesNotHoldUpAnotherSession) {
  const ModelPtr first = package_plain_model(plain_classifier(), 1),
                 second = package_plain_model(plain_detector(), 2);
  Rig rig({first, second});
  // The reload warning comes on the device's thread, where it holds the device until both have
  // queued.
  std::atomic<bool> held = false, queued = false;
  SessionOptions options = rig.options();
  options.slots = 8;
  options.on_warning = [&](const std::string&) {
    held = true;
    eventually([&] { return queued.load(); });
  };
  Session greedy(first, options), modest(second, options);
  run_on_noise(greedy, 0);
  run_on_noise(modest, 0);
  for (int count = 0; count < 8; ++count) greedy.submit(greedy.try_acquire().value());
  ASSERT_TRUE(eventually([&] { return held.load(); }));
  for (int count = 0; count < 3; ++count) modest.submit(modest.try_acquire().value());
  queued = true;
  ASSERT_TRUE(eventually([&] { return greedy.in_flight() + modest.in_flight() == 0; }));
  // Each change of turn reloads: seven in taking turns, where first come, first served has two.
  EXPECT_EQ(rig.coral().report().caching_runs, 2U + 7U);
}

TEST(Sharing, OneSessionLeavesWithWorkQueuedAndTheOtherGoesOn) {
  const ModelPtr model = package_plain_model(plain_classifier());
  Rig rig({model});
  Session staying(model, rig.options());
  std::jthread visitors([&] {
    for (int visit = 0; visit < 30; ++visit) {
      Session leaving(model, rig.options());
      while (auto slot = leaving.try_acquire()) leaving.submit(std::move(*slot));
    }
  });
  for (unsigned seed = 0; seed < 60; ++seed)
    EXPECT_EQ(run_on_noise(staying, seed), expected_on_noise(plain_classifier(), seed));
  EXPECT_EQ(staying.stats().faults, 0U);
}

TEST(Sharing, SessionsTakeFreeCoralsFirstOrTheOneTheyName) {
  const ModelPtr model = package_plain_model(plain_classifier());
  Rig rig({model}, {.devices = 3});
  const auto open = [&](const char* device) {
    SessionOptions options = rig.options();
    options.device = device;
    return std::make_unique<Session>(model, options);
  };
  const auto second = open("usb:1"), first = open("usb"), third = open("usb"),
             shared = open("usb:0-2");
  EXPECT_EQ(first->stats().port, "0-1");
  EXPECT_EQ(second->stats().port, "0-2");
  EXPECT_EQ(third->stats().port, "0-3");
  EXPECT_EQ(shared->stats().port, "0-2");
  EXPECT_TRUE(
      fails_with([&] { open("usb:3"); }, ErrorCode::kDeviceAbsent, {"usb:3", "tpuctl list"}));
}

TEST(Sharing, ACoralThatAnotherProgramHasIsBusyAndIsNotReset) {
  const ModelPtr model = package_plain_model(plain_classifier());
  Rig rig({model});
  const auto other_program = rig.bus().open("0-1");
  EXPECT_TRUE(fails_with([&] { Session(model, rig.options()); }, ErrorCode::kDeviceBusy, {"busy"}));
  EXPECT_EQ(rig.coral().report().resets, 0U);
}

/// Operators `from` up to `to` of a model, with the tensors that cross those edges as its ends.
ModelPtr segment_of(const ModelPtr& whole, size_t from, size_t to) {
  Graph graph = whole->graph();
  if (from > 0) graph.inputs = graph.operators[from - 1].outputs;
  if (to < graph.operators.size()) graph.outputs = graph.operators[to - 1].outputs;
  graph.operators = {graph.operators.begin() + from, graph.operators.begin() + to};
  return Model::from_bytes(write_tflite(graph, ""), concat("segment from ", from));
}

TEST(Segments, RunOnOneCoralEachOrInTurnAndEqualTheWhole) {
  const ModelPtr whole = plain_detector();
  const std::vector parts = {
      package_plain_model(segment_of(whole, 0, 1), 7),
      package_plain_model(segment_of(whole, 1, whole->graph().operators.size()), 7)};
  for (const size_t devices : {2, 1}) {
    Rig rig({Model::join(parts)}, {.devices = devices});
    Session session(Model::join(parts), rig.options());
    for (unsigned seed = 0; seed < 3; ++seed) {
      Slot slot = session.try_acquire().value();
      slot.set_input(0, noise(*whole, seed));
      session.submit(std::move(slot));
    }
    // Later frames pass the first Coral while the first frame is still to pass the second.
    EXPECT_TRUE(eventually([&] { return rig.coral().report().inferences == 3; }));
    for (unsigned seed = 0; seed < 3; ++seed) {
      Slot slot = session.collect(20s).value();
      EXPECT_EQ(outputs_of(slot, *whole), expected_on_noise(whole, seed));
    }
    EXPECT_EQ(rig.coral(devices - 1).report().inferences, 6 / devices);
    EXPECT_EQ(session.stats().port, devices == 2 ? "0-1,0-2" : "0-1");
    EXPECT_EQ(run_on_noise(session, 3), expected_on_noise(whole, 3));
    EXPECT_EQ(rig.coral().report().violations, std::vector<std::string>());
    ASSERT_EQ(rig.warnings().size(), devices == 1 ? 1U : 0U);
    if (devices == 1)
      EXPECT_NE(rig.warnings()[0].find("another segment"), std::string::npos);
    else
      EXPECT_EQ(session.stats().caching_runs, 2U);
  }
}

TEST(Segments, PlainOnesRunOnTheSimulatorAndTheCpu) {
  const ModelPtr whole = plain_classifier(), first = segment_of(whole, 0, 2),
                 second = segment_of(whole, 2, 4);
  for (const Backend backend : {Backend::kSim, Backend::kCpu}) {
    Session session(Model::join({first, second}),
                    {.backend = backend, .kernels = Kernels::kReference});
    EXPECT_EQ(run_on_noise(session, 5), expected_on_noise(whole, 5));
  }
  EXPECT_TRUE(fails_with(
      [&] {
        Model::join({second, first});
      },
      ErrorCode::kInvalidArgument, {"'image'", "in order"}));
}

}  // namespace
}  // namespace tpu::test
