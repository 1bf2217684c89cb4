#include "plugins/gst/elements/demo_source.h"

#include <gst/base/gstpushsrc.h>

#include <atomic>
#include <optional>

#include "plugins/gst/glue/properties.h"
#include "plugins/gst/glue/video.h"
#include "plugins/vision/demo/flight.h"

namespace tpu::gst {
namespace {

enum PropertyId : guint { kSeed = 1, kIsLive };
constexpr int kDefaultSeed = 1;

/// Which frame comes next. The streaming thread is stopped whenever another one calls it.
class Player {
 public:
  void set_format(const GstVideoInfo& info) {
    if (flight_) seek(time_of(next_));
    flight_.emplace(seed, frame_format(info));
    info_ = info;
    interval = time_of(1) - time_of(0);
  }

  void seek(GstClockTime time) {
    origin_ = time;
    next_ = 0;
    started_at_.reset();
  }

  /// Passes over the frames whose time has gone, as a camera does when nobody reads it.
  void catch_up(GstClockTime running_time) {
    if (!started_at_) started_at_ = running_time;
    const GstClockTime elapsed = running_time - std::min(*started_at_, running_time);
    next_ = std::max(next_, gst_util_uint64_scale(elapsed, info_.fps_n, info_.fps_d * GST_SECOND));
  }

  void fill(GstBuffer* buffer) {
    // The renderer leaves an alpha channel alone.
    if (GST_VIDEO_INFO_HAS_ALPHA(&info_))
      gst_buffer_memset(buffer, 0, 0xFF, gst_buffer_get_size(buffer));
    const GstClockTime time = time_of(next_++);
    GST_BUFFER_PTS(buffer) = time;
    GST_BUFFER_DURATION(buffer) = time_of(next_) - time;
    flight_->render(static_cast<double>(time) / GST_SECOND,
                    MappedFrame(info_, buffer, GST_MAP_WRITE).frame());
  }

  void stop() { flight_.reset(); }
  bool has_format() const { return flight_.has_value(); }
  guint frame_bytes() const { return info_.size; }

  // Any thread may use these two.
  std::atomic<int> seed = kDefaultSeed;
  std::atomic<GstClockTime> interval = 0;

 private:
  GstClockTime time_of(guint64 frame) const {
    return origin_ + gst_util_uint64_scale(frame, info_.fps_d * GST_SECOND, info_.fps_n);
  }

  std::optional<vision::Flight> flight_;
  GstVideoInfo info_{};
  GstClockTime origin_ = 0;
  guint64 next_ = 0;
  std::optional<GstClockTime> started_at_;
};

struct Instance {
  GstPushSrc parent;
  Player* player;  // owned
};

Player& player_of(void* instance) { return *static_cast<Instance*>(instance)->player; }

GstBaseSrcClass& parent_class() {
  return *static_cast<GstBaseSrcClass*>(g_type_class_peek(GST_TYPE_PUSH_SRC));
}

template <class Action>
bool attempt(void* source, const Action& action) noexcept {
  try {
    action();
    return true;
  } catch (const std::exception& error) {
    GST_ELEMENT_ERROR(source, RESOURCE, FAILED, ("%s", error.what()), (nullptr));
    return false;
  }
}

void set_property(GObject* object, guint id, const GValue* value, GParamSpec* /*spec*/) {
  if (id == kSeed) player_of(object).seed = g_value_get_int(value);
  if (id == kIsLive) gst_base_src_set_live(GST_BASE_SRC(object), g_value_get_boolean(value));
}

void get_property(GObject* object, guint id, GValue* value, GParamSpec* /*spec*/) {
  if (id == kSeed) g_value_set_int(value, player_of(object).seed);
  if (id == kIsLive) g_value_set_boolean(value, gst_base_src_is_live(GST_BASE_SRC(object)));
}

GstCaps* fixate(GstBaseSrc* source, GstCaps* caps) {
  caps = gst_caps_make_writable(caps);
  GstStructure* fields = gst_caps_get_structure(caps, 0);
  gst_structure_fixate_field_nearest_int(fields, "width", 640);
  gst_structure_fixate_field_nearest_int(fields, "height", 480);
  gst_structure_fixate_field_nearest_fraction(fields, "framerate", 30, 1);
  return parent_class().fixate(source, caps);
}

gboolean set_caps(GstBaseSrc* source, GstCaps* caps) {
  GstVideoInfo info;
  return gst_video_info_from_caps(&info, caps) &&
         attempt(source, [&] { player_of(source).set_format(info); });
}

/// Frames come from a pool, whether or not downstream offers one.
gboolean decide_allocation(GstBaseSrc* source, GstQuery* query) {
  g_autoptr(GstBufferPool) pool = nullptr;
  guint size = 0, least = 0, most = 0;
  if (gst_query_get_n_allocation_pools(query) == 0)
    gst_query_add_allocation_pool(query, nullptr, 0, 0, 0);
  gst_query_parse_nth_allocation_pool(query, 0, &pool, &size, &least, &most);
  if (!pool) pool = gst_video_buffer_pool_new();
  size = std::max(size, player_of(source).frame_bytes());
  gst_query_set_nth_allocation_pool(query, 0, pool, size, least, most);
  return parent_class().decide_allocation(source, query);
}

gboolean answer(GstBaseSrc* source, GstQuery* query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY || !gst_base_src_is_live(source))
    return parent_class().query(source, query);
  gst_query_set_latency(query, TRUE, player_of(source).interval, GST_CLOCK_TIME_NONE);
  return TRUE;
}

/// The base class holds a buffer back until the time that this gives.
void get_times(GstBaseSrc* source, GstBuffer* buffer, GstClockTime* start, GstClockTime* end) {
  if (!gst_base_src_is_live(source)) return;
  *start = GST_BUFFER_PTS(buffer);
  *end = *start + GST_BUFFER_DURATION(buffer);
}

gboolean is_seekable(GstBaseSrc* source) { return !gst_base_src_is_live(source); }

gboolean do_seek(GstBaseSrc* source, GstSegment* segment) {
  if (segment->rate < 0) return FALSE;
  segment->time = segment->start;
  player_of(source).seek(segment->position);
  return TRUE;
}

gboolean stop(GstBaseSrc* source) {
  player_of(source).stop();
  return TRUE;
}

GstFlowReturn fill(GstPushSrc* source, GstBuffer* buffer) {
  Player& player = player_of(source);
  if (!player.has_format()) return GST_FLOW_NOT_NEGOTIATED;
  if (gst_base_src_is_live(&source->parent)) {
    const GstClockTime now = gst_element_get_current_running_time(GST_ELEMENT(source));
    if (GST_CLOCK_TIME_IS_VALID(now)) player.catch_up(now);
  }
  return attempt(source, [&] { player.fill(buffer); }) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

void finalize(GObject* object) {
  delete &player_of(object);
  G_OBJECT_CLASS(&parent_class())->finalize(object);
}

void init_instance(GTypeInstance* instance, gpointer /*type*/) noexcept {
  reinterpret_cast<Instance*>(instance)->player = std::make_unique<Player>().release();
  gst_base_src_set_format(GST_BASE_SRC(instance), GST_FORMAT_TIME);
}

void add_source_pad(GstElementClass* type) {
  constexpr int kSide = vision::Flight::kLargestSide;
  g_autoptr(GstCaps) caps = any_video_caps();
  gst_caps_set_simple(caps, "width", GST_TYPE_INT_RANGE, 1, kSide, "height", GST_TYPE_INT_RANGE, 1,
                      kSide, "framerate", GST_TYPE_FRACTION_RANGE, 1, 3600, 1000, 1,
                      "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, "interlace-mode",
                      G_TYPE_STRING, "progressive", nullptr);
  gst_element_class_add_pad_template(
      type, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
}

void init_class(gpointer type, gpointer /*data*/) noexcept {
  GObjectClass* object = G_OBJECT_CLASS(type);
  object->set_property = set_property;
  object->get_property = get_property;
  object->finalize = finalize;
  g_object_class_install_property(
      object, kSeed,
      count_property({"seed", "Seed", "Chooses the course, the land and the weather"}, 0, G_MAXINT,
                     kDefaultSeed));
  g_object_class_install_property(
      object, kIsLive,
      flag_property({"is-live", "Is live",
                     "Give frames at their time, as a camera does, and skip those that are late"},
                    false));

  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(type), "Rendered FPV flight", "Source/Video",
      "An endless flight past the gates, pads and cones that the built-in model finds",
      "The tpuinfer project");
  add_source_pad(GST_ELEMENT_CLASS(type));

  GstBaseSrcClass* source = GST_BASE_SRC_CLASS(type);
  source->fixate = fixate;
  source->set_caps = set_caps;
  source->decide_allocation = decide_allocation;
  source->query = answer;
  source->get_times = get_times;
  source->is_seekable = is_seekable;
  source->do_seek = do_seek;
  source->stop = stop;
  GST_PUSH_SRC_CLASS(type)->fill = fill;
}

}  // namespace

bool register_demo_source(GstPlugin* plugin) {
  const GType type =
      g_type_register_static_simple(GST_TYPE_PUSH_SRC, "GstTpuDemoSrc", sizeof(GstPushSrcClass),
                                    init_class, sizeof(Instance), init_instance, GTypeFlags{});
  return gst_element_register(plugin, "tpudemosrc", GST_RANK_NONE, type);
}

}  // namespace tpu::gst
