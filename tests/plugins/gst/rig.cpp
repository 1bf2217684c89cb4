#include "tests/plugins/gst/rig.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <thread>

namespace tpu::test {
namespace {

class GStreamer : public ::testing::Environment {
  void SetUp() override {
    // GStreamer's scanner cannot load a plugin that was built with a sanitizer, so ours is kept
    // from it, and from the registry that other tests share.
    g_unsetenv("GST_PLUGIN_PATH");
    g_setenv("GST_REGISTRY", TPUINFER_OWN_REGISTRY, TRUE);
    gst_init(nullptr, nullptr);
    g_autoptr(GstPlugin) plugin = gst_plugin_load_file(TPUINFER_PLUGIN_FILE, nullptr);
    ASSERT_NE(plugin, nullptr) << "cannot load " TPUINFER_PLUGIN_FILE;
    g_log_set_always_fatal(static_cast<GLogLevelFlags>(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING));
  }
};
const auto* const kEnvironment = ::testing::AddGlobalTestEnvironment(new GStreamer);

Buffer blank(const GstVideoInfo& info, int padding) {
  if (padding == 0) {
    Buffer buffer(gst_buffer_new_and_alloc(info.size));
    gst_buffer_memset(buffer.get(), 0, 0, info.size);
    return buffer;
  }
  gsize offsets[GST_VIDEO_MAX_PLANES] = {}, size = 0;
  gint strides[GST_VIDEO_MAX_PLANES] = {};
  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(&info); ++plane) {
    offsets[plane] = size;
    strides[plane] = info.stride[plane] + padding;
    size += strides[plane] * (info.height + 1);
  }
  Buffer buffer(gst_buffer_new_and_alloc(size));
  gst_buffer_memset(buffer.get(), 0, 0xEE, size);
  gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE, info.finfo->format,
                                 info.width, info.height, GST_VIDEO_INFO_N_PLANES(&info), offsets,
                                 strides);
  return buffer;
}

Buffer rgb_picture(const GstVideoInfo& info, std::vector<Patch> patches) {
  patches.insert(patches.begin(), {0, 0, info.width, info.height, kGrey});
  Bytes pixels(info.size);
  for (const Patch& patch : patches) {
    Bytes row;
    for (int x = 0; x < patch.width; ++x)
      for (const int shift : {16, 8, 0}) row.push_back(static_cast<uint8_t>(patch.colour >> shift));
    for (int y = patch.y; y < patch.y + patch.height; ++y)
      std::memcpy(&pixels.at(y * info.stride[0] + patch.x * 3), row.data(), row.size());
  }
  return Buffer(gst_buffer_new_memdup(pixels.data(), pixels.size()));
}

template <class T>
T field(const GstStructure* fields, const char* name, GType type) {
  T value{};
  if (!fields || !gst_structure_get(fields, name, type, &value, nullptr))
    ADD_FAILURE() << "no field " << name << " of type " << g_type_name(type);
  return value;
}

}  // namespace

GstVideoInfo video(int width, int height, GstVideoFormat format) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, format, width, height);
  info.fps_n = 25;
  return info;
}

Buffer picture(const GstVideoInfo& info, const std::vector<Patch>& patches, int padding) {
  const GstVideoInfo rgb = video(info.width, info.height);
  const Buffer source = rgb_picture(rgb, patches);
  Buffer target = blank(info, padding);
  GstVideoFrame from, to;
  if (!gst_video_frame_map(&from, &rgb, source.get(), GST_MAP_READ) ||
      !gst_video_frame_map(&to, &info, target.get(), GST_MAP_WRITE))
    throw std::runtime_error("cannot map a test picture");
  GstVideoConverter* converter = gst_video_converter_new(&rgb, &info, nullptr);
  gst_video_converter_frame(converter, &from, &to);
  gst_video_converter_free(converter);
  gst_video_frame_unmap(&from);
  gst_video_frame_unmap(&to);
  return target;
}

Patch cell(const GstVideoInfo& info, int column, int row, uint32_t colour) {
  const int x = (info.width * column + 4) / 8, y = (info.height * row + 4) / 8;
  return {x, y, (info.width * (column + 1) + 4) / 8 - x, (info.height * (row + 1) + 4) / 8 - y,
          colour};
}

Bytes bytes_in(const Buffer& buffer) {
  Bytes bytes(gst_buffer_get_size(buffer.get()));
  gst_buffer_extract(buffer.get(), 0, bytes.data(), bytes.size());
  return bytes;
}

std::vector<Region> regions_of(const Buffer& buffer) {
  std::vector<Region> regions;
  for (int id = 0; auto* meta = gst_buffer_get_video_region_of_interest_meta_id(buffer.get(), id);
       ++id) {
    Region region{.id = id,
                  .label = g_quark_to_string(meta->roi_type),
                  .area = {static_cast<int>(meta->x), static_cast<int>(meta->y),
                           static_cast<int>(meta->w), static_cast<int>(meta->h)}};
    if (const GstStructure* found = gst_video_region_of_interest_meta_get_param(meta, "detection"))
      region.confidence = real_in(found, "confidence");
    if (const GstStructure* found = gst_video_region_of_interest_meta_get_param(meta, "object_id"))
      region.track = field<int>(found, "id", G_TYPE_INT);
    regions.push_back(region);
  }
  EXPECT_EQ(regions.size(),
            gst_buffer_get_n_meta(buffer.get(), GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));
  return regions;
}

const GstStructure* result_of(const Buffer& buffer) {
  GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer.get(), "TpuResultMeta");
  return meta ? gst_custom_meta_get_structure(meta) : nullptr;
}

Bytes first_tensor_of(const Buffer& buffer) {
  const Structure tensor(field<GstStructure*>(result_of(buffer), "tensor-0", GST_TYPE_STRUCTURE));
  g_autoptr(GBytes) data = field<GBytes*>(tensor.get(), "data", G_TYPE_BYTES);
  gsize size = 0;
  const auto* bytes = static_cast<const uint8_t*>(data ? g_bytes_get_data(data, &size) : nullptr);
  return {bytes, bytes + size};
}

uint64_t number_in(const GstStructure* fields, const char* name) {
  return field<guint64>(fields, name, G_TYPE_UINT64);
}

double real_in(const GstStructure* fields, const char* name) {
  return field<double>(fields, name, G_TYPE_DOUBLE);
}

bool flag_in(const GstStructure* fields, const char* name) {
  return field<gboolean>(fields, name, G_TYPE_BOOLEAN);
}

std::string text_in(const GstStructure* fields, const char* name) {
  g_autofree char* text = field<char*>(fields, name, G_TYPE_STRING);
  return text ? text : "";
}

std::string tiny_infer(const std::string& model, const std::string& more) {
  const char* set = g_getenv("TPUINFER_TEST_MODELS");
  if (!set) throw std::runtime_error("TPUINFER_TEST_MODELS is not set; run this through ctest");
  const std::string folder = set;
  return "tpuinfer backend=sim model=\"" + folder + "/" + model + ".tflite\" labels-file=\"" +
         folder + "/colours.txt\" " + more;
}

std::string read_text(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

Rig::Rig(const std::string& launch_line, const GstVideoInfo& info) {
  g_autoptr(GError) error = nullptr;
  g_autoptr(GstElement) bin = gst_parse_bin_from_description(launch_line.c_str(), TRUE, &error);
  if (error) throw std::runtime_error(error->message);
  gst_object_ref_sink(bin);
  bus_ = gst_bus_new();
  gst_element_set_bus(bin, bus_);
  harness_ = gst_harness_new_with_element(bin, "sink", "src");
  gst_harness_set_live(harness_, FALSE);
  set_caps(info);
}

Rig::~Rig() {
  gst_bus_set_flushing(bus_, TRUE);
  for (GstMessage* message : messages_) gst_message_unref(message);
  gst_harness_teardown(harness_);
  gst_object_unref(bus_);
}

void Rig::set_caps(const GstVideoInfo& info) {
  gst_harness_set_src_caps(harness_, gst_video_info_to_caps(&info));
}

void Rig::set(const char* factory, const char* property, const char* value) {
  g_autoptr(GstElement) element = gst_harness_find_element(harness_, factory);
  gst_util_set_object_arg(G_OBJECT(element), property, value);
}

Structure Rig::stats() {
  GstStructure* stats = nullptr;
  gst_harness_get(harness_, "tpuinfer", "stats", &stats, nullptr);
  return Structure(stats);
}

Buffer Rig::pass(Buffer frame) {
  next_pts_ += kFrameTime;
  return pass_at(std::move(frame), next_pts_ - kFrameTime);
}

Buffer Rig::pass_at(Buffer frame, GstClockTime pts) {
  GST_BUFFER_PTS(frame.get()) = pts;
  const GstFlowReturn flow = gst_harness_push(harness_, frame.release());
  Buffer out(gst_harness_try_pull(harness_));
  if (out) return out;
  const std::vector<std::string> errors = complaints(GST_MESSAGE_ERROR);
  throw std::runtime_error(errors.empty() ? gst_flow_get_name(flow) : errors[0]);
}

Buffer Rig::pass_until(const Buffer& frame, const std::function<bool(const Buffer&)>& done) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (std::chrono::steady_clock::now() < deadline) {
    Buffer out = pass(Buffer(gst_buffer_copy(frame.get())));
    if (done(out)) return out;
    std::this_thread::sleep_for(5ms);
  }
  throw std::runtime_error("the awaited frame never came");
}

void Rig::flush() {
  gst_harness_push_event(harness_, gst_event_new_flush_start());
  gst_harness_push_event(harness_, gst_event_new_flush_stop(TRUE));
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_harness_push_event(harness_, gst_event_new_segment(&segment));
}

void Rig::take_messages() {
  while (GstMessage* message = gst_bus_pop(bus_)) messages_.push_back(message);
}

std::vector<std::string> Rig::results(const char* name) {
  take_messages();
  std::vector<std::string> lines;
  for (GstMessage* message : messages_)
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ELEMENT && gst_message_has_name(message, name))
      lines.push_back(text_in(gst_message_get_structure(message), "json"));
  return lines;
}

std::vector<std::string> Rig::complaints(GstMessageType type) {
  take_messages();
  std::vector<std::string> texts;
  for (GstMessage* message : messages_) {
    if (GST_MESSAGE_TYPE(message) != type) continue;
    g_autoptr(GError) error = nullptr;
    (type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning)(
        message, &error, nullptr);
    texts.emplace_back(error->message);
  }
  return texts;
}

}  // namespace tpu::test
