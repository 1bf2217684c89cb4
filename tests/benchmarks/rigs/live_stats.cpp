// Plays a pipeline, and prints what its tpuinfer element counted over some seconds, which begin
// once results are flowing. gst-launch-1.0 cannot read a property.

#include <gst/gst.h>

#include <chrono>
#include <iostream>
#include <string>

#include "app/drone-feed/base/owned.h"

namespace {

using Clock = std::chrono::steady_clock;
using tpu::feed::Owned;

constexpr guint64 kWarmUpResults = 20;
constexpr int kWarmUpLimit = 300;  // tenths of a second

struct Counts {
  guint64 frames = 0, prepared = 0, inferences = 0;
  Clock::time_point when = Clock::now();

  explicit Counts(GstElement* element) {
    GstStructure* stats = nullptr;
    g_object_get(element, "stats", &stats, nullptr);
    if (!stats) return;
    gst_structure_get_uint64(stats, "frames", &frames);
    gst_structure_get_uint64(stats, "prepared", &prepared);
    gst_structure_get_uint64(stats, "inferences", &inferences);
    gst_structure_free(stats);
  }
};

void play_for(GstElement* pipeline, double seconds) {
  const Owned<GstBus> bus(gst_element_get_bus(pipeline));
  const Owned<GstMessage> failure(gst_bus_timed_pop_filtered(
      bus.get(), static_cast<GstClockTime>(seconds * GST_SECOND), GST_MESSAGE_ERROR));
  if (!failure) return;
  GError* error = nullptr;
  gst_message_parse_error(failure.get(), &error, nullptr);
  throw std::runtime_error(Owned<GError>(error)->message);
}

void measure(GstElement* pipeline, double seconds) {
  const Owned<GstElement> element(gst_bin_get_by_name(GST_BIN(pipeline), "tpuinfer0"));
  if (!element) throw std::runtime_error("the pipeline has no tpuinfer");
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  for (int waited = 0; Counts(element.get()).inferences < kWarmUpResults; ++waited) {
    if (waited == kWarmUpLimit) throw std::runtime_error("no results came");
    play_for(pipeline, 0.1);
  }
  const Counts first(element.get());
  play_for(pipeline, seconds);
  const Counts last(element.get());
  std::cout << "seconds " << std::chrono::duration<double>(last.when - first.when).count()
            << " frames " << last.frames - first.frames << " prepared "
            << last.prepared - first.prepared << " inferences "
            << last.inferences - first.inferences << '\n';
  gst_element_set_state(pipeline, GST_STATE_NULL);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count < 3) {
    std::cerr << "usage: live_stats SECONDS PIPELINE...\n";
    return 2;
  }
  gst_init(nullptr, nullptr);
  GError* error = nullptr;
  const Owned<GstElement> pipeline(
      gst_parse_launchv(const_cast<const gchar**>(arguments + 2), &error));
  if (error) throw std::runtime_error(Owned<GError>(error)->message);
  measure(pipeline.get(), std::stod(arguments[1]));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "live_stats: " << error.what() << '\n';
  return 1;
}
