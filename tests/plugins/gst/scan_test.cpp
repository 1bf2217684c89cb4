// tpuscan, and what tpuinfer does with the larger stream.
#include <set>
#include <tuple>

#include "plugins/gst/meta/attachment.h"
#include "plugins/gst/meta/scan_meta.h"
#include "tests/plugins/gst/rig.h"

namespace tpu::test {
namespace {

/// The picture is a quarter as wide as the scan, and so fits in one of the tiny detector's tiles.
class Scan : public ::testing::Test {
 protected:
  static std::string forked(const std::string& rest, const std::string& on_picture = "",
                            const std::string& on_scan = "") {
    return "tee name=fork ! " + on_picture +
           "videoscale ! capsfilter caps=video/x-raw,width=64,height=40 ! tpuscan name=join ! " +
           rest + " fork. ! " + on_scan + "join.scan";
  }
  static std::string detector(const std::string& more) {
    return tiny_infer("detector", "tiles=auto tile-overlap=0.25 " + more);
  }
  static Buffer with_object_at(const GstVideoInfo& info, int x, int padding = 0) {
    return picture(info, {{x, 48, 8, 8, kRed}}, padding);
  }
  static int tiles_of(Rig& rig) {
    int tiles = -1;
    gst_structure_get_int(rig.stats().get(), "tiles", &tiles);
    return tiles;
  }

  const GstVideoInfo info_ = video(256, 160);
};

TEST_F(Scan, FindsWhatThePictureIsTooSmallFor) {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_NV12}) {
    const GstVideoInfo info = video(256, 160, format);
    Rig rig(forked(detector("")), info);
    const std::vector<Region> found = regions_of(rig.pass(with_object_at(info, 96, 32)));
    ASSERT_EQ(found.size(), 1U);
    EXPECT_EQ(found[0].area.x, 24);
    EXPECT_EQ(found[0].area.y, 12);
    EXPECT_EQ(tiles_of(rig), 15);
  }
  Rig without(forked(detector(""), "", "valve drop=true ! "), info_);
  without.make_live();
  gst_harness_push(without.harness(), with_object_at(info_, 96).release());
  EXPECT_TRUE(regions_of(without.pass(with_object_at(info_, 96))).empty());
}

TEST_F(Scan, EachPictureGetsItsOwnWhicheverStreamLeads) {
  const std::string slow = "queue ! identity sleep-time=20000 ! ";
  for (const auto& [on_picture, on_scan] :
       {std::pair<std::string, std::string>(slow, "queue ! "), {"queue ! ", slow}}) {
    Rig rig(forked(detector(""), on_picture, on_scan), info_);
    for (int i = 0; i < 6; ++i) {
      Buffer frame = with_object_at(info_, 48 + 16 * i);
      GST_BUFFER_PTS(frame.get()) = i * kFrameTime;
      ASSERT_EQ(gst_harness_push(rig.harness(), frame.release()), GST_FLOW_OK);
    }
    rig.end();
    for (int i = 0; i < 6; ++i)
      EXPECT_EQ(regions_of(Buffer(gst_harness_pull(rig.harness()))).at(0).area.x, 12 + 4 * i);
  }
}

TEST_F(Scan, GoesBackToTheCameraOnceThePictureIsDrawnOn) {
  const auto keeps_scan = [&](const std::string& rest) {
    return gst::scan_of(Rig(forked(rest), info_).pass(picture(info_, {})).get()) != nullptr;
  };
  EXPECT_TRUE(keeps_scan(detector("overlay=false ! tputrack")));
  EXPECT_FALSE(keeps_scan(detector("")));
  EXPECT_FALSE(keeps_scan(detector("! tputrack ! tpuoverlay")));
}

TEST_F(Scan, LivePicturesGoOnWithoutItAndUseItWhenItIsBack) {
  Rig rig(forked(detector("mode=blocking"), "", "valve ! "), info_);
  rig.make_live();
  GstClockTime pts = 0;
  const auto push = [&](int frames) {
    while (frames-- > 0) {
      Buffer frame = with_object_at(info_, 96);
      GST_BUFFER_PTS(frame.get()) = pts += kFrameTime;
      gst_harness_push(rig.harness(), frame.release());
    }
    return gst_harness_buffers_received(rig.harness());
  };
  EXPECT_EQ(push(2), 2U);
  rig.set("valve", "drop", "true");
  EXPECT_EQ(push(10), 12U);
  EXPECT_EQ(tiles_of(rig), 0);
  rig.set("valve", "drop", "false");
  EXPECT_EQ(push(3), 15U);
  EXPECT_EQ(tiles_of(rig), 15);
}

TEST_F(Scan, SkippedCellsGetNoTile) {
  vision::Cells upper;
  for (int row = 0; row < 12; ++row) upper.rows[row] = 0xFFFF;
  Rig rig(detector("tiles-per-frame=2"), info_);
  std::set<float> tops;
  for (int i = 0; i < 12; ++i) {
    Buffer frame = picture(info_, {});
    gst::set_skipped(frame.get(), upper);
    const Buffer out = rig.pass(std::move(frame));
    tops.insert(gst::attachments_of(out.get()).at(0).report->regions.back().top);
  }
  EXPECT_EQ(tops, std::set{0.6F});
  EXPECT_EQ(tiles_of(rig), 5);
}

TEST_F(Scan, OneTrackerGivesWhatTwoWould) {
  const auto tracked = [&](const std::string& between) {
    Rig rig(detector("tiles-per-frame=3 overlay=false ! " + between + "tputrack"), info_);
    std::vector<std::tuple<int, int, int>> boxes;
    for (int i = 0; i < 30; ++i) {
      const Buffer out = rig.pass(picture(info_, {{48 + i, 48, 8, 8}, {216, 128, 8, 8, kBlue}}));
      for (const Region& one : regions_of(out)) boxes.emplace_back(i, one.track, one.area.x);
    }
    return boxes;
  };
  EXPECT_GT(tracked("").size(), 20U);
  EXPECT_EQ(tracked(""), tracked("identity ! "));
}

}  // namespace
}  // namespace tpu::test
