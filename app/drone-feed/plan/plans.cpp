#include "app/drone-feed/plan/plans.h"

#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

/// Never drops: EncodedInlet bounds it, by whole groups of pictures.
ElementPlan encoded_inlet(bool live) {
  return {"appsrc", {{"format", "time"}, {"is-live", live ? "true" : "false"}, {"max-bytes", "0"}}};
}

// The encoder repeats the headers at each keyframe. The payloader's config-interval would put them
// between the slices of a picture too, and ffmpeg then decodes it as two broken ones.
ElementPlan payloader() {
  return {"rtph264pay",
          {{"name", "pay0"}, {"pt", "96"}, {"mtu", "1400"}, {"aggregate-mode", "zero-latency"}}};
}

/// A model that the user names keeps the usual backend, which for a compiled one is the Coral.
void default_to_builtin(Properties& properties) {
  if (!properties["model"].empty() && properties["model"] != "builtin") return;
  properties["model"] = "builtin";
  // At the usual threshold, the captions of far gates pile up on the horizon.
  properties.insert({{"backend", "sim"}, {"threshold", "0.75"}});
}

}  // namespace

ElementPlan raw_inlet(int frames) {
  ElementPlan inlet = encoded_inlet(true);
  inlet.properties.insert({{"max-buffers", concat(frames)}, {"leaky-type", "downstream"}});
  return inlet;
}

ElementPlan tap() { return {"fakesink", {{"sync", "false"}, {"async", "false"}}}; }

Properties inference_properties(const Settings& settings) {
  Properties properties = settings.inference.properties;
  if (settings.source.kind() == SourceKind::kDemo) default_to_builtin(properties);
  return properties;
}

Chain plan_annotator(const Settings& settings) {
  const InferenceSettings& inference = settings.inference;
  Chain chain = {raw_inlet(settings.source.queue_frames),
                 {"tpuinfer", inference_properties(settings)}};
  chain.back().properties.insert({{"mode", "live"}, {"overlay", "false"}});
  if (inference.track) chain.push_back({"tputrack"});
  if (!inference.results.empty()) chain.back().properties["results-file"] = inference.results;
  chain.push_back({"tpuoverlay"});
  chain.push_back(tap());
  return chain;
}

Chain plan_no_signal(int width, int height, int fps) {
  return {{"videotestsrc", {{"is-live", "true"}, {"pattern", "black"}}},
          caps_filter(concat("video/x-raw,format=I420,width=", width, ",height=", height,
                             ",framerate=", fps, "/1")),
          {"tpuoverlay", {{"notice", "NO SIGNAL"}}},
          tap()};
}

Chain plan_rtsp_viewer() { return {encoded_inlet(true), payloader()}; }

Chain plan_udp(const Endpoint& destination) {
  ElementPlan sink{"udpsink",
                   {{"host", destination.host},
                    {"port", concat(destination.port)},
                    {"bind-address", destination.sender().host},
                    {"sync", "false"},
                    {"async", "false"}}};
  return {encoded_inlet(true), payloader(), sink};
}

Chain plan_recorder() { return {encoded_inlet(false), {"mpegtsmux"}, tap()}; }

Chain plan_display(const DisplaySettings& display, const Machine& machine) {
  const char* usual = machine.has_desktop ? "autovideosink" : "kmssink";
  const ElementPlan sink{display.sink == "auto" ? usual : display.sink, {{"sync", "false"}}};
  return {raw_inlet(1), {"videoconvert"}, sink};
}

}  // namespace tpu::feed
