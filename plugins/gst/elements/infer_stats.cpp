#include "plugins/gst/elements/infer_stats.h"

namespace tpu::gst {
namespace {

void set_text(GstStructure* fields, const char* name, std::string_view text) {
  g_autofree char* valid = g_utf8_make_valid(std::string(text).c_str(), -1);
  gst_structure_set(fields, name, G_TYPE_STRING, valid, nullptr);
}

}  // namespace

GParamSpec* stats_spec() {
  return g_param_spec_boxed(
      "stats", "Statistics",
      "The device's state and link, rates, the time of each stage, the age of "
      "the latest result, and counts of faults and recoveries",
      GST_TYPE_STRUCTURE, static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

GstStructure* stats_structure(const vision::EngineStats& stats) {
  const SessionStats& device = stats.device;
  GstStructure* fields =
      gst_structure_new("tpuinfer-stats",                                                       //
                        "simulated", G_TYPE_BOOLEAN, gboolean{stats.backend == Backend::kSim},  //
                        "live", G_TYPE_BOOLEAN, gboolean{stats.live},                           //
                        "frames", G_TYPE_UINT64, stats.frames,                                  //
                        "prepared", G_TYPE_UINT64, stats.prepared,                              //
                        "inferences", G_TYPE_UINT64, stats.inferences,                          //
                        "frame-rate", G_TYPE_DOUBLE, stats.frame_rate,                          //
                        "inference-rate", G_TYPE_DOUBLE, stats.inference_rate,                  //
                        "result-age-ms", G_TYPE_DOUBLE, stats.result_age_ms,                    //
                        "tiles", G_TYPE_INT, stats.detail.tiles,                                //
                        "searched-width", G_TYPE_INT, stats.detail.width,                       //
                        "scale-ms", G_TYPE_DOUBLE, stats.scale_ms,                              //
                        "inference-ms", G_TYPE_DOUBLE, stats.inference_ms,                      //
                        "decode-ms", G_TYPE_DOUBLE, stats.decode_ms,                            //
                        "draw-ms", G_TYPE_DOUBLE, stats.draw_ms,                                //
                        "caching-runs", G_TYPE_UINT64, device.caching_runs,                     //
                        "faults", G_TYPE_UINT64, device.faults,                                 //
                        "recoveries", G_TYPE_UINT64, device.recoveries, nullptr);
  set_text(fields, "backend", to_string(stats.backend));
  set_text(fields, "device-state", to_string(device.state));
  set_text(fields, "problem", device.problem);
  set_text(fields, "port", device.port);
  set_text(fields, "link-speed", to_string(device.speed));
  if (device.temperature_c)
    gst_structure_set(fields, "temperature", G_TYPE_DOUBLE, double{*device.temperature_c}, nullptr);
  return fields;
}

}  // namespace tpu::gst
