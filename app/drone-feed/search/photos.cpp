#include "app/drone-feed/search/photos.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <utility>

#include "app/drone-feed/search/footing.h"
#include "app/drone-feed/search/pixels.h"
#include "plugins/vision/engine/backlog.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

// From one copy to the next: for an object that has no photo, and for a better photo.
constexpr auto kFirstInterval = 180ms, kBetterInterval = 480ms;
constexpr auto kSubjectMemory = 5s;

constexpr int kSmallSide = 320, kLeastMargin = 16;  // pixels
constexpr int kCropQuality = 92, kSmallQuality = 75;

/// Of the same format, with its pixels unset.
Frame blank_like(const GstVideoInfo& video, int width, int height) {
  GstVideoInfo blank;
  gst_video_info_set_format(&blank, GST_VIDEO_INFO_FORMAT(&video), width, height);
  blank.colorimetry = video.colorimetry;
  return {Owned<GstBuffer>(gst_buffer_new_allocate(nullptr, blank.size, nullptr)),
          Owned<GstCaps>(gst_video_info_to_caps(&blank))};
}

void copy_nearest(const Samples from, const Samples to) {
  std::vector<ptrdiff_t> columns(to.width);
  for (int x = 0; x < to.width; ++x)
    columns[x] = (2 * x + 1) * from.width / (2 * to.width) * from.step;
  for (int y = 0; y < to.height; ++y) {
    const uint8_t* row = from.first + (2 * y + 1) * from.height / (2 * to.height) * from.stride;
    uint8_t* sample = to.first + y * to.stride;
    for (const ptrdiff_t column : columns) *std::exchange(sample, sample + to.step) = row[column];
  }
}

/// Of some samples in the middle half of a part of the picture.
int middle_mean(const Samples& samples, const vision::Box& part) {
  constexpr int kSamples = 8;  // each way
  const auto place = [](int index, float start, float length, int side) {
    const float share = start + length * (kSamples + 2 * index + 1) / (4 * kSamples);
    return std::clamp(static_cast<int>(share * side), 0, side - 1);
  };
  int sum = 0;
  for (int i = 0; i < kSamples * kSamples; ++i) {
    sum +=
        samples
            .first[place(i / kSamples, part.top, part.height(), samples.height) * samples.stride +
                   place(i % kSamples, part.left, part.width(), samples.width) * samples.step];
  }
  return sum / (kSamples * kSamples);
}

Colour middle_colour(const Cutout& cutout) {
  const MappedPicture picture(cutout.pixels, GST_MAP_READ);
  const GstVideoInfo& video = picture.planes.info;
  Levels mean{};
  for (guint i = 0; i < mean.size(); ++i)
    mean[i] = middle_mean({picture.planes, i % video.finfo->n_components}, cutout.box);
  if (GST_VIDEO_INFO_IS_YUV(&video)) mean = rgb_of(mean, video.colorimetry);
  const auto byte = [](double level) { return std::clamp(static_cast<int>(level), 0, 255); };
  return {byte(mean[0]), byte(mean[1]), byte(mean[2])};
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
    if (photo_quality(*object) > subject.quality * Photo::kMuchBetter) chosen.push_back(object);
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
  const GstVideoInfo video = frame.info();
  const float longer = std::max(box.width() * video.width, box.height() * video.height);
  const int margin =
      std::max(kLeastMargin * video.width / picture_width, static_cast<int>(longer / 5));
  const auto [x, width] = span_with_margin(box.left, box.right, video.width, margin);
  const auto [y, height] = span_with_margin(box.top, box.bottom, video.height, margin);
  Cutout cutout{blank_like(video, width, height),
                {(box.left * video.width - x) / width, (box.top * video.height - y) / height,
                 (box.right * video.width - x) / width, (box.bottom * video.height - y) / height}};

  const MappedPicture from(frame, GST_MAP_READ), to(cutout.pixels, GST_MAP_WRITE);
  GstVideoFrame window = from.planes, target = to.planes;
  // Packed YUV ends in a whole pair of pixels, or the last would lose half of its colour.
  const bool in_pairs = video.finfo->n_planes == 1 && GST_VIDEO_INFO_IS_YUV(&video);
  window.info.width = target.info.width = in_pairs ? GST_ROUND_UP_2(width) : width;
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

std::shared_ptr<Surroundings> surroundings_of(const Frame& frame) {
  const MappedPicture from(frame, GST_MAP_READ);
  const GstVideoInfo& video = from.planes.info;
  const int longer = std::max({video.width, video.height, kSmallSide});
  Frame small = blank_like(video, std::max(1, video.width * kSmallSide / longer),
                           std::max(1, video.height * kSmallSide / longer));
  gst_buffer_memset(small.buffer.get(), 0, 0, gst_buffer_get_size(small.buffer.get()));
  const MappedPicture to(small, GST_MAP_WRITE);
  for (guint i = 0; i < video.finfo->n_components; ++i)
    copy_nearest({from.planes, i}, {to.planes, i});
  return std::make_shared<Surroundings>(Surroundings{std::move(small)});
}

PhotoPtr take_photo(Cutout cutout, const vision::Box& box, double quality,
                    std::shared_ptr<Surroundings> surroundings, bool yields) {
  Photo photo{.box = box, .quality = quality, .colour = middle_colour(cutout)};
  // A thread cannot get its priority back, so this has one of its own, which takes no lock.
  auto develop = [blank = photo, crop = std::make_shared<Frame>(std::move(cutout.pixels)),
                  around = std::move(surroundings), yields] {
    name_this_thread("photos");
    if (yields) vision::yield_to_other_threads();
    if (!around->jpeg)
      around->jpeg = std::make_shared<std::string>(to_jpeg(around->pixels, kSmallQuality));
    auto developed = std::make_shared<Photo>(blank);
    developed->crop = to_jpeg(*crop, kCropQuality);
    developed->surroundings = around->jpeg;
    return developed;
  };
  photo.develop = [develop] { return std::async(std::launch::async, develop).get(); };
  return std::make_shared<Photo>(std::move(photo));
}

}  // namespace tpu::feed
