#include "app/drone-feed/search/photos.h"

#include <gtest/gtest.h>
#include <turbojpeg.h>

#include <cmath>

#include "app/drone-feed/search/pixels.h"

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

Frame flat_frame(GstVideoFormat format, const char* colours, const Colour& levels) {
  GstVideoInfo video;
  gst_video_info_set_format(&video, format, 401, 301);
  if (colours) gst_video_colorimetry_from_string(&video.colorimetry, colours);
  Frame frame{Owned<GstBuffer>(gst_buffer_new_allocate(nullptr, video.size, nullptr)),
              Owned<GstCaps>(gst_video_info_to_caps(&video))};
  const MappedPicture picture(frame, GST_MAP_WRITE);
  for (guint i = 0; i < video.finfo->n_components; ++i) {
    const Samples to(picture.planes, i);
    for (int at = 0; at < to.width * to.height; ++at)
      to.first[at / to.width * to.stride + at % to.width * to.step] = levels[i];
  }
  return frame;
}

/// The most by which any pixel of a JPEG differs from a colour.
int worst_error(const std::string& jpeg, const Colour& colour) {
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  const auto* bytes = reinterpret_cast<const uint8_t*>(jpeg.data());
  int width = 0, height = 0, unused = 0, worst = 0;
  EXPECT_EQ(
      tjDecompressHeader3(decoder.get(), bytes, jpeg.size(), &width, &height, &unused, &unused), 0);
  std::vector<uint8_t> pixels(size_t{3} * width * height);
  tjDecompress2(decoder.get(), bytes, jpeg.size(), pixels.data(), width, 0, height, TJPF_RGB, 0);
  for (size_t i = 0; i < pixels.size(); ++i)
    worst = std::max(worst, std::abs(pixels[i] - colour[i % 3]));
  return worst;
}

TEST(Photo, HasItsColourAtOnceAndItsPicturesWhenDeveloped) {
  gst_init(nullptr, nullptr);
  constexpr Colour kOrange{200, 100, 50}, kGrey{90, 90, 90};
  for (const auto& [format, colours, levels] :
       std::initializer_list<std::tuple<GstVideoFormat, const char*, Colour>>{
           {GST_VIDEO_FORMAT_RGB, nullptr, kOrange},
           {GST_VIDEO_FORMAT_BGRx, nullptr, kOrange},
           {GST_VIDEO_FORMAT_GRAY16_LE, nullptr, kGrey},
           {GST_VIDEO_FORMAT_NV12, "bt709", {117, 96, 174}},
           {GST_VIDEO_FORMAT_YUY2, "bt601", {123, 91, 175}},
           {GST_VIDEO_FORMAT_Y444, "1:4:0:0", {124, 86, 182}}}) {
    SCOPED_TRACE(gst_video_format_to_string(format));
    const Colour wanted = levels == kGrey ? kGrey : kOrange;
    const Frame frame = flat_frame(format, colours, levels);
    const vision::Box corner{0.9F, 0.8F, 1, 1};
    const auto surroundings = surroundings_of(frame);
    const auto take = [&] {
      return take_photo(cut_out(frame, corner, 401), corner, 1, surroundings, false);
    };

    const PhotoPtr photo = take();
    for (int i = 0; i < 3; ++i) EXPECT_NEAR(photo->colour[i], wanted[i], 2);
    EXPECT_FALSE(surroundings->jpeg);
    const PhotoPtr developed = photo->develop();
    EXPECT_LE(worst_error(developed->crop, wanted), 4);
    EXPECT_LE(worst_error(*developed->surroundings, wanted), 4);
    EXPECT_EQ(take()->develop()->surroundings, developed->surroundings);
  }
}

}  // namespace
}  // namespace tpu::feed
