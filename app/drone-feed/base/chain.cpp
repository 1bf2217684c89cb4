#include "app/drone-feed/base/chain.h"

#include <iomanip>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/base/owned.h"

namespace tpu::feed {
namespace {

std::string quote(const std::string& value) {
  const bool is_plain = !value.empty() && value.find_first_of(" \t\n!\"'\\,;=()") == value.npos;
  return is_plain ? value : concat(std::quoted(value));
}

std::string how_to_install(const std::string& factory) {
  if (factory.starts_with("tpu"))
    return "build or install tpuinfer's plugin, or set GST_PLUGIN_PATH";
  if (factory == "libcamerasrc") return "install gstreamer1.0-libcamera";
  if (factory == "x264enc") return "install gstreamer1.0-plugins-ugly";
  if (factory == "rtspclientsink") return "install gstreamer1.0-rtsp";
  if (factory == "avenc_aac") return "install gstreamer1.0-libav";
  return "install gstreamer1.0-plugins-base, -good and -bad";
}

// A decoder has no output until it has seen the stream. The first video stream is taken.
void link_new_pad(GstElement* /*decoder*/, GstPad* pad, gpointer next) {
  const Owned<GstPad> sink(gst_element_get_static_pad(GST_ELEMENT(next), "sink"));
  if (gst_pad_link(pad, sink.get()) == GST_PAD_LINK_OK) return;
  // Data on a pad that leads nowhere would be an error.
  const auto drop = [](GstPad*, GstPadProbeInfo*, gpointer) { return GST_PAD_PROBE_DROP; };
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, drop, nullptr, nullptr);
}

void link(GstElement* from, GstElement* to, const char* output = nullptr,
          const char* input = nullptr) {
  if (from->numsrcpads == 0 && !output) {
    g_signal_connect(from, "pad-added", G_CALLBACK(link_new_pad), to);
  } else if (!gst_element_link_pads(from, output, to, input)) {
    fail(ErrorCode::kUnsupported, GST_ELEMENT_NAME(from), " and ", GST_ELEMENT_NAME(to),
         " have no format in common");
  }
}

}  // namespace

ElementPlan caps_filter(const std::string& caps) { return {"capsfilter", {{"caps", caps}}}; }

ElementPlan inlet(const std::string& name, bool live) {
  return {"appsrc",
          {{"name", name},
           {"format", "time"},
           {"is-live", live ? "true" : "false"},
           {"max-bytes", "0"}}};
}

ElementPlan raw_inlet(const std::string& name, int frames) {
  ElementPlan queue = inlet(name);
  queue.properties.insert({{"max-buffers", concat(frames)}, {"leaky-type", "downstream"}});
  return queue;
}

ElementPlan tap() { return {"fakesink", {{"sync", "false"}, {"async", "false"}}}; }

std::string describe(const Chain& chain) {
  std::string text;
  for (const ElementPlan& element : chain) {
    if (!text.empty()) text += " ! ";
    if (element.factory == "capsfilter") {
      text += element.properties.at("caps");
      continue;
    }
    text += element.factory;
    for (const auto& [name, value] : element.properties) {
      text += concat(' ', name, '=', quote(redact(value)));
    }
  }
  for (const ElementPlan& element : chain) {
    if (element.branch.empty()) continue;
    text +=
        concat("  ", element.properties.at("name"), '.', element.branch_from, " ! ",
               describe(element.branch), element.branch_to.empty() ? "" : " ! ", element.branch_to);
  }
  return text;
}

void set_property(GstElement* element, const std::string& name, const std::string& value) {
  const GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name.c_str());
  if (!spec) {
    fail(ErrorCode::kUnsupported, GST_ELEMENT_NAME(element), " has no property '", name, "'");
  }
  if (spec->value_type == G_TYPE_STRING) {
    g_object_set(element, name.c_str(), value.c_str(), nullptr);
    return;
  }
  g_auto(GValue) parsed = G_VALUE_INIT;
  g_value_init(&parsed, spec->value_type);
  if (!gst_value_deserialize(&parsed, value.c_str())) {
    fail(ErrorCode::kInvalidArgument, GST_ELEMENT_NAME(element), " does not take '", value,
         "' for ", name);
  }
  g_object_set_property(G_OBJECT(element), name.c_str(), &parsed);
}

std::vector<GstElement*> build(const Chain& chain, GstBin* bin) {
  std::vector<GstElement*> elements;
  std::map<std::string, GstElement*> loose_ends;  // of branches, by where they lead
  for (const ElementPlan& plan : chain) {
    GstElement* element = gst_element_factory_make(plan.factory.c_str(), nullptr);
    if (!element) {
      fail(ErrorCode::kUnsupported, "the GStreamer element ", plan.factory,
           " is missing: ", how_to_install(plan.factory));
    }
    // An element cannot be renamed once it is in a bin.
    const Owned<GstElement> held(GST_ELEMENT(gst_object_ref_sink(element)));
    for (const auto& [name, value] : plan.properties) set_property(element, name, value);
    gst_bin_add(bin, element);
    if (!elements.empty()) link(elements.back(), element);
    elements.push_back(element);
    if (plan.branch.empty()) continue;
    const std::vector<GstElement*> branch = build(plan.branch, bin);
    link(element, branch.front(), plan.branch_from.c_str());
    if (!plan.branch_to.empty()) loose_ends[plan.branch_to] = branch.back();
  }
  for (const auto& [target, end] : loose_ends) {
    const size_t dot = target.find('.');
    const Owned<GstElement> joint(gst_bin_get_by_name(bin, target.substr(0, dot).c_str()));
    link(end, joint.get(), nullptr, target.c_str() + dot + 1);
  }
  return elements;
}

}  // namespace tpu::feed
