// GstAnalyticsRelationMeta says what the regions say, in a build that has it.
#include "tests/plugins/gst/rig.h"

#ifdef TPUINFER_ANALYTICS_META

#define GST_USE_UNSTABLE_API
#include <gst/analytics/analytics.h>

namespace tpu::test {
namespace {

std::vector<GstAnalyticsMtd> entries_of(const Buffer& frame, GstAnalyticsMtdType type) {
  std::vector<GstAnalyticsMtd> entries;
  GstAnalyticsRelationMeta* meta = gst_buffer_get_analytics_relation_meta(frame.get());
  gpointer state = nullptr;
  GstAnalyticsMtd entry{};
  while (meta && gst_analytics_relation_meta_iterate(meta, &state, type, &entry))
    entries.push_back(entry);
  return entries;
}

/// -1 if the detection has none.
int track_of(const GstAnalyticsMtd& detection) {
  gpointer state = nullptr;
  GstAnalyticsMtd tracking{};
  if (!gst_analytics_relation_meta_get_direct_related(
          detection.meta, detection.id, GST_ANALYTICS_REL_TYPE_RELATE_TO,
          gst_analytics_tracking_mtd_get_mtd_type(), &state, &tracking))
    return -1;
  guint64 id = 0;
  GstClockTime first_seen = 0, last_seen = 0;
  gboolean lost = FALSE;
  EXPECT_TRUE(gst_analytics_tracking_mtd_get_info(&tracking, &id, &first_seen, &last_seen, &lost));
  return static_cast<int>(id);
}

void expect_same(GstAnalyticsMtd detection, const Region& region) {
  Patch area;
  gfloat score = 0;
  ASSERT_TRUE(gst_analytics_od_mtd_get_location(&detection, &area.x, &area.y, &area.width,
                                                &area.height, &score));
  EXPECT_STREQ(g_quark_to_string(gst_analytics_od_mtd_get_obj_type(&detection)),
               region.label.c_str());
  EXPECT_EQ(std::pair(area.x, area.y), std::pair(region.area.x, region.area.y));
  EXPECT_EQ(std::pair(area.width, area.height), std::pair(region.area.width, region.area.height));
  EXPECT_NEAR(score, region.confidence, 1e-6);
  EXPECT_EQ(track_of(detection), region.track);
}

TEST(Analytics, EachObjectIsOneDetectionWithItsTrack) {
  const GstVideoInfo info = video(160, 120);
  for (const bool tracked : {false, true}) {
    Rig rig(tiny_infer("detector", tracked ? "overlay=false ! tputrack" : ""), info);
    const Buffer out = rig.pass(picture(info, {cell(info, 1, 1), cell(info, 5, 4, kBlue)}));
    const std::vector<Region> regions = regions_of(out);
    const auto detections = entries_of(out, gst_analytics_od_mtd_get_mtd_type());
    ASSERT_EQ(regions.size(), 2U);
    ASSERT_EQ(detections.size(), 2U);
    for (size_t i = 0; i < regions.size(); ++i) {
      EXPECT_EQ(regions[i].track >= 0, tracked);
      expect_same(detections[i], regions[i]);
    }
  }
}

TEST(Analytics, AClassifierGivesOneListOfItsTopK) {
  const GstVideoInfo info = video(64, 64);
  Rig rig(tiny_infer("classifier", "top-k=2"), info);
  const Buffer out = rig.pass(picture(info, {{0, 0, 64, 64, kBlue}}));
  std::vector<GstAnalyticsMtd> lists = entries_of(out, gst_analytics_cls_mtd_get_mtd_type());
  ASSERT_EQ(lists.size(), 1U);
  GstAnalyticsMtd* list = lists.data();
  ASSERT_EQ(gst_analytics_cls_mtd_get_length(list), 2U);
  EXPECT_STREQ(g_quark_to_string(gst_analytics_cls_mtd_get_quark(list, 0)), "blue");
  EXPECT_GT(gst_analytics_cls_mtd_get_level(list, 0), gst_analytics_cls_mtd_get_level(list, 1));
}

}  // namespace
}  // namespace tpu::test

#else

TEST(Analytics, IsNotInThisBuild) { GTEST_SKIP() << "it needs gstreamer-analytics 1.24 or later"; }

#endif
