#include "plugins/vision/track/tracker.h"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "tests/plugins/vision/track/virtual_camera.h"
#include "tests/support/allocations.h"
#include "tests/support/errors.h"

namespace tpu::vision {
namespace {

constexpr int64_t kFrameNs = 40'000'000;

Object car(float left, float score = 0.8F, float top = 0.4F) {
  return {"car", 2, score, {left, top, left + 0.1F, top + 0.1F}};
}

/// A still camera at 25 fps, whose frames carry the latest result.
class Tracking : public ::testing::Test {
 protected:
  void detect(std::vector<Object> objects, std::vector<Object> candidates = {}, int late = 0) {
    latest_ = {.task = Task::kDetect,
               .sequence = ++sequence_,
               .pts_ns = pts_ - late * kFrameNs,
               .objects = std::move(objects),
               .candidates = std::move(candidates)};
  }

  /// What is drawn on the last of some frames.
  std::vector<Object> play(int frames = 1) {
    std::vector<Object> drawn;
    for (int i = 0; i < frames; ++i, pts_ += kFrameNs) drawn = show(pts_).objects;
    return drawn;
  }

  const Result& show(std::optional<int64_t> pts) {
    return tracker_.track(frame_, pts, latest_ ? &*latest_ : nullptr);
  }

  /// A car stands at 0.5 for ten frames. Returns its identity.
  int settle() {
    for (int i = 0; i < 10; ++i) {
      detect({car(0.5F)});
      play();
    }
    return play().at(0).track.value();
  }

  Tracker tracker_{{.camera_motion = false}};
  Frame frame_{{PixelFormat::kGray8, 640, 480}};
  std::optional<Result> latest_;
  uint64_t sequence_ = 0;
  int64_t pts_ = 100 * kFrameNs;
};

TEST_F(Tracking, AnIdentityFollowsTheDetectorFromOneOfItsBoxesToTheOther) {
  const int identity = settle();
  for (int frame = 0; frame < 40; ++frame) {
    if (frame < 4)
      detect({car(0.5F), car(0.54F)});
    else
      detect({car(0.54F)});
    const std::vector<Object> drawn = play();
    ASSERT_EQ(drawn.size(), 1U) << frame;
    EXPECT_EQ(drawn[0].track, identity) << frame;
  }
  EXPECT_NEAR(play().at(0).box.left, 0.54, 0.005);
}

TEST_F(Tracking, ShowsTheFirstResultAtOnceBestFirst) {
  EXPECT_TRUE(play().empty());
  EXPECT_FALSE(tracker_.took_new_result());
  detect({car(0.1F, 0.6F), car(0.5F, 0.9F)}, {car(0.8F, 0.3F)}, 1);
  latest_->backend = Backend::kSim;
  const Result& result = show(pts_);
  EXPECT_TRUE(tracker_.took_new_result());
  ASSERT_EQ(result.objects.size(), 2U);
  EXPECT_NEAR(result.objects[0].box.left, 0.5, 1e-5);
  EXPECT_NEAR(result.objects[0].box.bottom, 0.5, 1e-5);
  EXPECT_NE(result.objects[0].track, result.objects[1].track);
  EXPECT_EQ(result.pts_ns, pts_);
  EXPECT_EQ(result.backend, Backend::kSim);
  show(pts_ + kFrameNs);
  EXPECT_FALSE(tracker_.took_new_result());
}

TEST_F(Tracking, CarriesLateIrregularResultsToTheFrameOnScreen) {
  const auto left_at = [](int frame) { return 0.05F + 0.012F * frame; };
  int frame = 0;
  for (const int gap : {1, 4, 2, 7, 3, 1, 5, 2, 6, 3, 8, 4}) {
    const int late = std::min(frame, 3);
    detect({car(left_at(frame - late))}, {}, late);
    const std::vector<Object> drawn = play(gap);
    frame += gap;
    ASSERT_EQ(drawn.size(), 1U) << frame;
    EXPECT_EQ(drawn[0].track, 1);
    if (frame > 15) {
      EXPECT_NEAR(drawn[0].box.left, left_at(frame - 1), 0.003);
    }
  }
}

TEST_F(Tracking, ObjectsThatCrossKeepTheirIdentities) {
  std::vector<Object> drawn;
  for (int i = 0; i <= 40; ++i) {
    detect({car(0.1F + 0.015F * i, 0.9F), car(0.7F - 0.015F * i, 0.7F, 0.41F)});
    drawn = play();
  }
  ASSERT_EQ(drawn.size(), 2U);
  EXPECT_EQ(drawn[0].track, 1);
  EXPECT_NEAR(drawn[0].box.left, 0.7, 0.01);
  EXPECT_EQ(drawn[1].track, 2);
}

TEST_F(Tracking, CandidatesKeepATrackAliveButStartNone) {
  const int id = settle();
  for (int i = 0; i < 75; ++i) {
    detect({}, {car(0.5F, 0.2F), car(0.1F, 0.45F)});
    const std::vector<Object> drawn = play();
    ASSERT_EQ(drawn.size(), 1U);
    ASSERT_EQ(drawn[0].track, id);
  }
}

TEST_F(Tracking, ALostObjectFadesAndComesBackAsItself) {
  const int id = settle();
  const auto miss = [&](int frames) {
    for (int i = 1; i < frames; ++i) {
      detect({});
      play();
    }
    return play();
  };
  EXPECT_EQ(miss(5).size(), 1U);
  EXPECT_TRUE(miss(6).empty());
  EXPECT_EQ(settle(), id);
  miss(60);
  EXPECT_NE(settle(), id);
}

TEST_F(Tracking, BoxesFadeWhenResultsStop) {
  settle();
  EXPECT_TRUE(play(11).empty());
  settle();
  latest_.reset();
  EXPECT_TRUE(play(11).empty());
}

TEST_F(Tracking, ASlowDetectorsBoxesDoNotBlink) {
  for (int result = 0; result < 5; ++result) {
    detect({car(0.5F)}, {}, 25);
    for (int i = 0; i < 25; ++i) ASSERT_EQ(play().at(0).track, 1);
  }
  EXPECT_TRUE(play(25).empty());
}

TEST_F(Tracking, ALabelChangesOnlyOnLastingEvidence) {
  const int id = settle();
  Object truck = car(0.5F);
  truck.label = "truck";
  truck.class_id = 7;
  for (int i = 0; i < 20; ++i) {
    detect({i % 3 ? car(0.5F) : truck});
    ASSERT_EQ(play().at(0).label, "car");
  }
  std::vector<Object> drawn;
  for (int i = 0; i < 6; ++i) {
    detect({truck});
    drawn = play();
  }
  EXPECT_EQ(drawn.at(0).label, "truck");
  EXPECT_EQ(drawn.at(0).track, id);
  detect({truck, car(0.5F)});
  EXPECT_EQ(play().size(), 1U);
}

TEST_F(Tracking, AOneOffDetectionIsNeverShown) {
  settle();
  detect({car(0.5F), car(0.1F, 0.55F)});
  EXPECT_EQ(play(2).size(), 1U);
}

TEST_F(Tracking, ASecondBoxOnOneObjectDoesNotTakeItsIdentity) {
  const int id = settle();
  for (int i = 0; i < 40; ++i) {
    const std::vector<Object> doubles{car(0.535F, i < 3 ? 0.8F : 0.3F)};
    detect({car(0.5F)}, i < 3 ? std::vector<Object>() : doubles);
    if (i < 3) latest_->objects.push_back(doubles[0]);
    const std::vector<Object> drawn = play();
    ASSERT_EQ(drawn.size(), 1U) << i;
    ASSERT_EQ(drawn[0].track, id);
  }
}

TEST_F(Tracking, KeypointsMoveWithTheirBox) {
  for (int i = 0; i < 10; ++i) {
    Object person = car(0.1F + 0.02F * i);
    person.keypoints = {{person.box.left + 0.03F, 0.42F, 0.7F}};
    detect({person});
    latest_->task = Task::kPose;
    play();
  }
  const Object drawn = play(4).at(0);
  EXPECT_NEAR(drawn.box.left, 0.36, 0.005);
  EXPECT_NEAR(drawn.keypoints.at(0).x, drawn.box.left + 0.03, 0.002);
  EXPECT_NEAR(drawn.keypoints.at(0).y, 0.42, 1e-4);
  EXPECT_EQ(drawn.keypoints.at(0).score, 0.7F);
}

TEST_F(Tracking, BareBoxesAreAlwaysNew) {
  for (int i = 0; i < 30; ++i) {
    latest_ = {.task = Task::kDetect, .objects = {car(0.01F * i + 0.1F, 0)}};
    ASSERT_EQ(play().at(0).track, 1);
    ASSERT_TRUE(tracker_.took_new_result());
  }
}

TEST_F(Tracking, OtherTasksPassThrough) {
  latest_ = {.task = Task::kClassify, .sequence = 1, .classes = {{"macaw", 88, 0.9F}}};
  EXPECT_EQ(&show(0), &*latest_);
}

TEST_F(Tracking, MissingOrRepeatedTimestampsLeaveNoGhost) {
  for (const std::optional<int64_t> pts : {std::optional<int64_t>(), std::optional(pts_)}) {
    tracker_.reset();
    std::set<int> ids;
    for (int i = 0; i < 20; ++i) {
      detect({car(0.1F + 0.01F * i)});
      latest_->pts_ns = pts;
      ids.insert(show(pts).objects.at(0).track.value());
    }
    EXPECT_EQ(ids.size(), 1U);
    for (int i = 0; i < 14; ++i) show(pts);
    EXPECT_TRUE(show(pts).objects.empty());
  }
}

TEST_F(Tracking, ASeekOrANewSizeStartsAfresh) {
  const std::function<void()> changes[] = {
      [&] { pts_ -= 50 * kFrameNs; }, [&] { pts_ += 100 * kFrameNs; }, [&] { tracker_.reset(); },
      [&] { frame_.format.width = 320; }};
  for (const auto& change : changes) {
    const int id = settle();
    // A result that was under way during the change.
    detect({car(0.5F)}, {}, 1);
    change();
    EXPECT_TRUE(play().empty());
    EXPECT_TRUE(play(60).empty());
    EXPECT_GT(settle(), id);
  }
}

TEST_F(Tracking, ExtremeTimestampsAreHarmless) {
  for (const int64_t pts : {INT64_MAX, INT64_MIN, int64_t{0}, INT64_MAX, int64_t{1}}) {
    detect({car(0.5F)});
    latest_->pts_ns = pts;
    EXPECT_EQ(show(pts).objects.size(), 1U) << pts;
  }
}

TEST_F(Tracking, AThousandBoxesKeepTheirIdentitiesAndThenGo) {
  std::vector<Object> crowd;
  for (int i = 0; i < 1000; ++i) {
    const float x = 0.02F + i % 40 * 0.024F, y = 0.02F + (i - i % 40) * 0.00095F;
    crowd.push_back({"bird", 14, 0.8F, {x, y, x + 0.02F, y + 0.03F}});
  }
  for (int i = 0; i < 3; ++i) {
    detect(crowd);
    const std::vector<Object> drawn = play();
    ASSERT_EQ(drawn.size(), 1000U);
    EXPECT_EQ(drawn.back().track, 1000);
  }
  detect({});
  EXPECT_TRUE(play(12).empty());
}

TEST_F(Tracking, WildBoxesGiveOnlySoundOnes) {
  cv::RNG random(2);
  const auto wild = [&] {
    const float odd[] = {NAN, INFINITY, -INFINITY, 1e30F, 0, 1};
    return random.uniform(0, 8) ? random.uniform(-0.2F, 1.2F) : odd[random.uniform(0, 6)];
  };
  size_t boxes = 0;
  for (int round = 0; round < 200; ++round) {
    std::vector<Object> objects(round % 50 ? 30 : 3000);
    for (Object& object : objects)
      object = {"x", round % 2, wild(), {wild(), wild(), wild(), wild()}};
    detect(objects, objects, random.uniform(0, 5));
    for (const Object& object : play(random.uniform(1, 4))) {
      const Box& box = object.box;
      ASSERT_TRUE(0 <= box.left && box.left < box.right && box.right <= 1);
      ASSERT_TRUE(0 <= box.top && box.top < box.bottom && box.bottom <= 1);
      ASSERT_TRUE(std::isfinite(object.score));
      ++boxes;
    }
  }
  EXPECT_GT(boxes, 1000U);
  detect({});
  EXPECT_TRUE(play(12).empty());
}

TEST(Tracker, AllocatesNothingOnceTheTracksExist) {
  const test::World world = test::drawn_world();
  test::VirtualCamera camera(world, {.shake = 0.005, .size = {160, 120}});
  Tracker tracker;
  Result result{.task = Task::kPose, .objects = {car(0.1F), car(0.4F), car(0.7F)}};
  for (Object& object : result.objects) {
    object.label = "a label too long for a short string";
    object.keypoints.resize(17);
  }
  for (int i = 0; i < 60; ++i) {
    const Frame frame = camera.shoot(i / 25.0);
    if (i % 3 == 0) {
      ++result.sequence;
      result.pts_ns = i * kFrameNs;
      result.objects[i / 3 % 3].score = 0.6F + 0.005F * i;
    }
    const uint64_t before = test::allocations();
    const size_t shown = tracker.track(frame, i * kFrameNs, &result).objects.size();
    const uint64_t made = test::allocations() - before;
    ASSERT_EQ(shown, 3U);
    ASSERT_TRUE(i == 0 || made == 0) << "frame " << i;
  }
}

TEST(Tracker, RefusesTimesThatMakeNoSense) {
  EXPECT_TRUE(test::fails_with([] { Tracker({.fade_time = -1}); }, ErrorCode::kInvalidArgument,
                               {"fade time", "-1"}));
}

}  // namespace
}  // namespace tpu::vision
