#include "app/drone-feed/search/photos.h"

#include <gtest/gtest.h>

#include <cmath>

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

TEST(PhotoChooser, CopiesAFrameOnlyForANewOrMuchBetterView) {
  PhotoChooser chooser;
  vision::Object near{.score = 0.5F, .box = {0.4F, 0.4F, 0.5F, 0.5F}, .track = 1}, other = near;
  other.track = 2;
  EXPECT_EQ(chooser.choose({&near}, 0s).size(), 1U);
  EXPECT_TRUE(chooser.choose({&near, &other}, 100ms).empty());
  EXPECT_EQ(chooser.choose({&near, &other}, 200ms), std::vector<const vision::Object*>{&other});
  near.score = 0.55F;
  EXPECT_TRUE(chooser.choose({&near, &other}, 2s).empty());
  near.box = {0, 0.4F, 0.2F, 0.6F};
  EXPECT_TRUE(chooser.choose({&near, &other}, 3s).empty()) << "the edge cuts it";
  near.box = {0.1F, 0.4F, 0.3F, 0.6F};
  EXPECT_EQ(chooser.choose({&near, &other}, 4s), std::vector<const vision::Object*>{&near});
  chooser.forget(2);
  EXPECT_EQ(chooser.choose({&near, &other}, 5s), std::vector<const vision::Object*>{&other});
}

TEST(PhotoChooser, ACrowdCostsNoMoreCopiesThanOneObjectCan) {
  PhotoChooser chooser;
  int copies = 0;
  for (int frame = 0; frame < 100; ++frame) {
    const vision::Object newcomer{.score = 0.5F, .box = {0.4F, 0.4F, 0.5F, 0.5F}, .track = frame};
    copies += !chooser.choose({&newcomer}, frame * 100ms).empty();
  }
  EXPECT_EQ(copies, 50);
}

TEST(Cutout, HoldsItsBoxInEveryKindOfFormat) {
  gst_init(nullptr, nullptr);
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_NV12,
                                      GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_YUY2}) {
    GstVideoInfo video;
    gst_video_info_set_format(&video, format, 402, 300);
    const Frame scan{Owned<GstBuffer>(gst_buffer_new_allocate(nullptr, video.size, nullptr)),
                     Owned<GstCaps>(gst_video_info_to_caps(&video))};
    const auto place = [](const GstVideoInfo& info, int component, int x, int y) {
      const GstVideoFormatInfo& layout = *info.finfo;
      return GST_VIDEO_INFO_COMP_OFFSET(&info, component) +
             gsize(y >> layout.h_sub[component]) * GST_VIDEO_INFO_COMP_STRIDE(&info, component) +
             gsize(x >> layout.w_sub[component]) * layout.pixel_stride[component];
    };
    gst_buffer_memset(scan.buffer.get(), 0, 0, video.size);
    for (int i = 0; i < 3; ++i)
      gst_buffer_memset(scan.buffer.get(), place(video, i, 201, 150), 7 + i, 1);

    const Cutout cutout = cut_out(scan, {0.5F, 0.5F, 0.55F, 0.6F}, 201);
    const GstVideoInfo part = cutout.pixels.info();
    EXPECT_EQ(part.height, 30 + 2 * 32);
    const auto x = static_cast<int>(std::lround(cutout.box.left * part.width));
    const auto y = static_cast<int>(std::lround(cutout.box.top * part.height));
    for (int i = 0; i < 3; ++i)
      EXPECT_EQ(Mapped(cutout.pixels.buffer.get()).view().at(place(part, i, x, y)), 7 + i)
          << format;
  }
}

TEST(Photo, HasItsColourAtOnceAndItsPicturesWhenDeveloped) {
  gst_init(nullptr, nullptr);
  // BT.601 gives these levels to a red of 200, a green of 100 and a blue of 50.
  for (const auto& [format, levels] : {std::pair(GST_VIDEO_FORMAT_RGB, Colour{200, 100, 50}),
                                       std::pair(GST_VIDEO_FORMAT_NV12, Colour{123, 91, 175}),
                                       std::pair(GST_VIDEO_FORMAT_YUY2, Colour{123, 91, 175})}) {
    GstVideoInfo video;
    gst_video_info_set_format(&video, format, 400, 300);
    std::vector<uint8_t> bytes(video.size);
    for (int i = 0; i < 3; ++i) {
      const int count =
          GST_VIDEO_INFO_COMP_WIDTH(&video, i) * GST_VIDEO_INFO_COMP_HEIGHT(&video, i);
      for (int at = 0; at < count; ++at)
        bytes[GST_VIDEO_INFO_COMP_OFFSET(&video, i) + at * GST_VIDEO_INFO_COMP_PSTRIDE(&video, i)] =
            levels[i];
    }
    const Frame frame{Owned<GstBuffer>(gst_buffer_new_memdup(bytes.data(), bytes.size())),
                      Owned<GstCaps>(gst_video_info_to_caps(&video))};
    const vision::Box box{0.5F, 0.5F, 0.6F, 0.7F};
    const auto surroundings = surroundings_of(frame);
    const auto take = [&] {
      return take_photo(cut_out(frame, box, 400), box, 1, surroundings, false);
    };

    const PhotoPtr photo = take();
    for (int i = 0; i < 3; ++i)
      EXPECT_NEAR(photo->colour[i], (Colour{200, 100, 50})[i], 2) << format;
    EXPECT_EQ(surroundings->pixels.info().width, 320);
    EXPECT_FALSE(surroundings->jpeg);
    const PhotoPtr developed = photo->develop();
    EXPECT_TRUE(developed->crop.starts_with("\xff\xd8"));
    EXPECT_TRUE(developed->surroundings->starts_with("\xff\xd8"));
    EXPECT_EQ(take()->develop()->surroundings, developed->surroundings);
  }
}

}  // namespace
}  // namespace tpu::feed
