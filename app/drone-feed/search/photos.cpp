#include "app/drone-feed/search/photos.h"

#include <turbojpeg.h>

#include <algorithm>
#include <cmath>

#include "app/drone-feed/search/footing.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

// From one copy to the next: for an object that has no photo, and for a better photo.
constexpr auto kFirstInterval = 180ms, kBetterInterval = 480ms;
constexpr auto kSubjectMemory = 5s;
constexpr double kMuchBetter = 1.3;

constexpr int kSmallSide = 320, kLeastMargin = 16;  // pixels
constexpr int kCropQuality = 92, kSmallQuality = 75;

struct MappedPicture {
  MappedPicture(const Frame& frame, GstMapFlags access) {
    const GstVideoInfo video = frame.info();
    if (!gst_video_frame_map(&planes, &video, frame.buffer.get(), access))
      fail(ErrorCode::kIo, "cannot read a frame for a sighting's picture");
  }
  MappedPicture(const MappedPicture&) = delete;
  ~MappedPicture() { gst_video_frame_unmap(&planes); }

  GstVideoFrame planes{};
};

std::vector<uint8_t> to_rgb(const Frame& frame, int width, int height) {
  GstVideoInfo from = frame.info(), to;
  gst_video_info_set_format(&to, GST_VIDEO_FORMAT_RGBx, width, height);
  to.fps_n = from.fps_n;
  to.fps_d = from.fps_d;
  std::vector<uint8_t> pixels(to.size);
  GstVideoFrame target{.info = to, .data = {pixels.data()}};
  const std::unique_ptr<GstVideoConverter, void (*)(GstVideoConverter*)> converter(
      gst_video_converter_new(
          &from, &to,
          gst_structure_new("options", GST_VIDEO_CONVERTER_OPT_RESAMPLER_METHOD,
                            GST_TYPE_VIDEO_RESAMPLER_METHOD,
                            GST_VIDEO_RESAMPLER_METHOD_NEAREST,  //
                            GST_VIDEO_CONVERTER_OPT_CHROMA_MODE, GST_TYPE_VIDEO_CHROMA_MODE,
                            GST_VIDEO_CHROMA_MODE_NONE, nullptr)),
      gst_video_converter_free);
  if (!converter) fail(ErrorCode::kIo, "cannot convert a frame for a sighting's picture");
  const MappedPicture source(frame, GST_MAP_READ);
  gst_video_converter_frame(converter.get(), &source.planes, &target);
  return pixels;
}

std::string to_jpeg(const std::vector<uint8_t>& pixels, int width, int height, int quality) {
  const std::unique_ptr<void, int (*)(tjhandle)> encoder(tjInitCompress(), tjDestroy);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  const int status = tjCompress2(encoder.get(), pixels.data(), width, 0, height, TJPF_RGBX, &bytes,
                                 &size, TJSAMP_420, quality, 0);
  const std::unique_ptr<unsigned char, void (*)(unsigned char*)> owner(bytes, tjFree);
  if (status != 0) fail(ErrorCode::kIo, "cannot make a JPEG: ", tjGetErrorStr2(encoder.get()));
  return {bytes, bytes + size};
}

/// The mean of some pixels in the middle half of a part of a picture.
Colour middle_colour(const std::vector<uint8_t>& pixels, int width, int height,
                     const vision::Box& part) {
  constexpr int kSamples = 8;  // each way
  const auto sample = [](int index, float start, float length, int side) {
    const float share = start + length * (kSamples + 2 * index + 1) / (4 * kSamples);
    return std::clamp(static_cast<int>(share * side), 0, side - 1);
  };
  Colour sum{};
  for (int i = 0; i < kSamples * kSamples; ++i) {
    const int at = sample(i / kSamples, part.top, part.height(), height) * width +
                   sample(i % kSamples, part.left, part.width(), width);
    for (int channel = 0; channel < 3; ++channel) sum[channel] += pixels[4 * at + channel];
  }
  for (int& channel : sum) channel /= kSamples * kSamples;
  return sum;
}

/// The start and the length of a crop along one side. Colour is shared by pairs of pixels.
std::pair<int, int> span_with_margin(float from, float to, int side, int margin) {
  const int start = std::clamp(static_cast<int>(from * side) - margin, 0, side - 1) & ~1;
  return {start,
          std::clamp((static_cast<int>(to * side) + margin + 1) & ~1, start + 1, side) - start};
}

}  // namespace

double photo_quality(const vision::Object& object) {
  const vision::Box& box = object.box;
  return std::max(1e-6, object.score * std::sqrt(double{box.width()} * box.height()) *
                            (touches_edge(box) ? 0.4 : 1));
}

std::vector<const vision::Object*> PhotoChooser::choose(
    const std::vector<const vision::Object*>& objects, Nanoseconds time) {
  const Nanoseconds waited = last_copy_ ? time - *last_copy_ : 1h;
  if (waited < kFirstInterval) return {};
  std::vector<const vision::Object*> chosen;
  bool has_newcomer = false;
  for (const vision::Object* object : objects) {
    Subject& subject = subjects_[*object->track];
    subject.seen = time;
    has_newcomer |= subject.quality == 0;
    if (photo_quality(*object) > subject.quality * kMuchBetter) chosen.push_back(object);
  }
  if (chosen.empty() || (!has_newcomer && waited < kBetterInterval)) return {};
  last_copy_ = time;
  for (const vision::Object* object : chosen) {
    subjects_[*object->track].quality = photo_quality(*object);
  }
  std::erase_if(subjects_,
                [&](const auto& one) { return time - one.second.seen > kSubjectMemory; });
  return chosen;
}

Cutout cut_out(const Frame& frame, const vision::Box& box, int picture_width) {
  GstVideoInfo video = frame.info(), part;
  const float longer = std::max(box.width() * video.width, box.height() * video.height);
  const int margin =
      std::max(kLeastMargin * video.width / picture_width, static_cast<int>(longer / 5));
  const auto [x, width] = span_with_margin(box.left, box.right, video.width, margin);
  const auto [y, height] = span_with_margin(box.top, box.bottom, video.height, margin);
  gst_video_info_set_format(&part, GST_VIDEO_INFO_FORMAT(&video), width, height);
  part.colorimetry = video.colorimetry;
  Cutout cutout{{Owned<GstBuffer>(gst_buffer_new_allocate(nullptr, part.size, nullptr)),
                 Owned<GstCaps>(gst_video_info_to_caps(&part))},
                {(box.left * video.width - x) / width, (box.top * video.height - y) / height,
                 (box.right * video.width - x) / width, (box.bottom * video.height - y) / height}};

  const MappedPicture from(frame, GST_MAP_READ), to(cutout.pixels, GST_MAP_WRITE);
  GstVideoFrame window = from.planes, target = to.planes;
  window.info.width = width;
  window.info.height = height;
  const GstVideoFormatInfo* format = video.finfo;
  for (guint i = 0; i < format->n_components; ++i) {
    const guint plane = format->plane[i];
    window.data[plane] = static_cast<uint8_t*>(from.planes.data[plane]) +
                         ptrdiff_t{y >> format->h_sub[i]} * window.info.stride[plane] +
                         ptrdiff_t{x >> format->w_sub[i]} * format->pixel_stride[i];
  }
  gst_video_frame_copy(&target, &window);
  return cutout;
}

PhotoPtr take_photo(const Cutout& cutout, const vision::Box& box, double quality,
                    std::shared_ptr<const std::string> surroundings) {
  const GstVideoInfo video = cutout.pixels.info();
  const std::vector<uint8_t> pixels = to_rgb(cutout.pixels, video.width, video.height);
  return std::make_shared<Photo>(
      Photo{to_jpeg(pixels, video.width, video.height, kCropQuality), std::move(surroundings), box,
            quality, middle_colour(pixels, video.width, video.height, cutout.box)});
}

std::shared_ptr<const std::string> small_picture(const Frame& frame) {
  const GstVideoInfo video = frame.info();
  const int longer = std::max({video.width, video.height, kSmallSide});
  const int width = std::max(1, video.width * kSmallSide / longer);
  const int height = std::max(1, video.height * kSmallSide / longer);
  return std::make_shared<std::string>(
      to_jpeg(to_rgb(frame, width, height), width, height, kSmallQuality));
}

}  // namespace tpu::feed
