// SMALL ! tpuscan name=join ! tpuinfer tiles=auto ! ...  LARGE ! join.scan
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <stop_token>

#include "plugins/gst/elements/elements.h"
#include "plugins/gst/glue/neighbours.h"
#include "plugins/gst/glue/video.h"
#include "plugins/gst/meta/plane_layout.h"
#include "plugins/gst/meta/scan_meta.h"
#include "plugins/vision/engine/result_history.h"

namespace tpu::gst {
namespace {

/// After this many pictures with no word from the other stream, they no longer wait for it.
constexpr int kMostLonePictures = 8;

struct BufferUnref {
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
};
using BufferRef = std::unique_ptr<GstBuffer, BufferUnref>;

GstElementClass& element_class() {
  return *static_cast<GstElementClass*>(g_type_class_peek(GST_TYPE_ELEMENT));
}

/// It has no thread: a frame is kept until its partner comes, whose thread sends them on.
class Scan final : public Element {
 public:
  using Element::Element;

  static void init_class(GstElementClass* type);

 private:
  struct Stream {
    GstPad* pad = nullptr;
    std::stop_source flush;  // it takes no lock, which a push to a paused sink may hold
    // Under mutex_.
    BufferRef waiting;
    bool has_ended = false;
    std::optional<bool> waits;  // for the other stream to catch up, as a live one must not
  };

  static void constructed(GObject* object);
  static GstStateChangeReturn change_state(GstElement* element, GstStateChange change);
  static GstFlowReturn chain(GstPad* pad, GstObject* self, GstBuffer* buffer);
  static gboolean sink_event(GstPad* pad, GstObject* self, GstEvent* event);
  static gboolean query_pad(GstPad* pad, GstObject* self, GstQuery* query);

  Stream& stream_of(const GstPad* pad) { return pad == picture_.pad ? picture_ : scan_; }
  void make_room(Stream& stream, std::unique_lock<std::mutex>& lock);
  GstFlowReturn take(Stream& stream, BufferRef buffer);
  void match();
  void send_picture(BufferRef scan = nullptr);
  void follow(Stream& stream, GstEvent* event);
  void restart(Stream& stream);

  Stream picture_, scan_;
  GstPad* output_ = nullptr;

  std::mutex mutex_;  // covers the rest. It is held while sending, which keeps pictures in order
  std::condition_variable_any changed_;
  GstVideoInfo scan_format_{};
  int lone_pictures_ = 0;
  GstFlowReturn flow_ = GST_FLOW_OK;
};

/// Is done with the frame that waits, with its partner if that can be waited for.
void Scan::make_room(Stream& stream, std::unique_lock<std::mutex>& lock) {
  if (!stream.waiting) return;
  const Stream& other = &stream == &picture_ ? scan_ : picture_;
  if (!stream.waits) stream.waits = !is_live_upstream(stream.pad);
  if (*stream.waits) {
    stream.waits = changed_.wait_for(lock, stream.flush.get_token(), vision::kLongestStreamWait,
                                     [&] { return !stream.waiting || other.has_ended; });
  }
  if (&stream == &picture_) send_picture();
  stream.waiting.reset();
}

GstFlowReturn Scan::take(Stream& stream, BufferRef buffer) {
  std::unique_lock lock(mutex_);
  make_room(stream, lock);
  if (stream.flush.stop_requested()) return GST_FLOW_FLUSHING;
  stream.waiting = std::move(buffer);
  lone_pictures_ = &stream == &scan_ ? 0 : std::min(lone_pictures_, kMostLonePictures) + 1;
  match();
  changed_.notify_all();
  return flow_;
}

void Scan::match() {
  if (picture_.waiting && scan_.waiting) {
    const auto picture = pts_of(picture_.waiting.get()), scan = pts_of(scan_.waiting.get());
    const int64_t lead = picture && scan ? *picture - *scan : 0;
    if (std::abs(lead) <= vision::kSameFrameNs) return send_picture(std::move(scan_.waiting));
    if (lead < 0) return send_picture();
    scan_.waiting.reset();
  }
  if (scan_.has_ended || lone_pictures_ > kMostLonePictures || !gst_pad_is_linked(scan_.pad))
    send_picture();
}

/// The one that waits, if any.
void Scan::send_picture(BufferRef scan) {
  if (!picture_.waiting) return;
  GstBuffer* picture = gst_buffer_make_writable(picture_.waiting.release());
  if (scan && GST_VIDEO_INFO_COMP_DEPTH(&scan_format_, 0) == 8) {
    if (gst_memory_is_type(gst_buffer_peek_memory(scan.get(), 0), "dmabuf")) {
      scan.reset(gst_buffer_make_writable(scan.release()));
      describe_planes(scan.get(), scan.get(), scan_format_);
    }
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(scan_.pad);
    g_autoptr(GstSample) sample = gst_sample_new(scan.get(), caps, nullptr, nullptr);
    set_scan(picture, sample);
  } else if (scan) {
    guarded([this] { warnings().add_once("a scan of 16-bit grey is not searched; leave it out"); });
  }
  scan.reset();
  flow_ = gst_pad_push(output_, picture);
  changed_.notify_all();
}

/// For an event that has its place among the frames.
void Scan::follow(Stream& stream, GstEvent* event) {
  std::unique_lock lock(mutex_);
  const GstEventType type = GST_EVENT_TYPE(event);
  if (&stream == &picture_ || type == GST_EVENT_CAPS) make_room(stream, lock);
  if (type == GST_EVENT_EOS || type == GST_EVENT_STREAM_START)
    stream.has_ended = type == GST_EVENT_EOS;
  if (&stream == &scan_ && type == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    gst_video_info_from_caps(&scan_format_, caps);
  }
  changed_.notify_all();
  match();
}

void Scan::restart(Stream& stream) {
  const std::lock_guard lock(mutex_);
  stream.flush = {};
  stream.waiting.reset();
  stream.has_ended = false;
  stream.waits.reset();
  lone_pictures_ = 0;
  flow_ = GST_FLOW_OK;
}

GstFlowReturn Scan::chain(GstPad* pad, GstObject* self, GstBuffer* buffer) {
  auto& element = element_as<Scan>(self);
  return element.take(element.stream_of(pad), BufferRef(buffer));
}

gboolean Scan::sink_event(GstPad* pad, GstObject* self, GstEvent* event) {
  auto& element = element_as<Scan>(self);
  Stream& stream = element.stream_of(pad);
  const GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_FLUSH_START) {
    stream.flush.request_stop();
  } else if (type == GST_EVENT_FLUSH_STOP) {
    element.restart(stream);
  } else if (GST_EVENT_IS_SERIALIZED(event)) {
    element.follow(stream, event);
  }
  if (pad == element.picture_.pad) return gst_pad_push_event(element.output_, event);
  gst_event_unref(event);
  return TRUE;
}

gboolean Scan::query_pad(GstPad* pad, GstObject* self, GstQuery* query) {
  auto& element = element_as<Scan>(self);
  if (pad == element.output_) return gst_pad_peer_query(element.picture_.pad, query);
  if (pad == element.picture_.pad) return gst_pad_peer_query(element.output_, query);
  if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return gst_pad_query_default(pad, self, query);
  // Otherwise a camera would copy each padded frame.
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  return TRUE;
}

GstStateChangeReturn Scan::change_state(GstElement* element, GstStateChange change) {
  auto& self = element_as<Scan>(element);
  if (change != GST_STATE_CHANGE_PAUSED_TO_READY)
    return element_class().change_state(element, change);
  for (Stream* stream : {&self.picture_, &self.scan_}) stream->flush.request_stop();
  const GstStateChangeReturn result = element_class().change_state(element, change);
  for (Stream* stream : {&self.picture_, &self.scan_}) self.restart(*stream);
  return result;
}

void Scan::constructed(GObject* object) {
  element_class().parent_class.parent_class.constructed(object);
  auto& self = element_as<Scan>(object);
  for (const auto& [pad, name] :
       {std::pair(&self.picture_.pad, "sink"), {&self.scan_.pad, "scan"}, {&self.output_, "src"}}) {
    *pad = gst_pad_new_from_template(gst_element_get_pad_template(self.owner(), name), name);
    gst_pad_set_query_function(*pad, query_pad);
    if (GST_PAD_IS_SINK(*pad)) {
      gst_pad_set_chain_function(*pad, chain);
      gst_pad_set_event_function(*pad, sink_event);
    }
    gst_element_add_pad(self.owner(), *pad);
  }
}

void Scan::init_class(GstElementClass* type) {
  G_OBJECT_CLASS(type)->constructed = constructed;
  type->change_state = change_state;
  add_pad_template(type, GST_PAD_SINK, readable_video_caps());
  add_pad_template(type, GST_PAD_SINK, readable_video_caps(), "scan");
  add_pad_template(type, GST_PAD_SRC, readable_video_caps());
}

}  // namespace

const ElementType kScanElement = {
    .name = "tpuscan",
    .type_name = "GstTpuScan",
    .long_name = "A larger stream for the detector",
    .classification = "Filter/Video",
    .description =
        "Gives each picture the frame with the same timestamp from the pad 'scan', a larger stream "
        "of the same view, for tpuinfer to cut its tiles from. Try: SMALL ! tpuscan name=join ! "
        "queue ! tpuinfer tiles=auto ! ...  LARGE ! join.scan",
    .properties = [] { return std::vector<GParamSpec*>(); },
    .parent = gst_element_get_type,
    .init_class = Scan::init_class,
    .make = make_element<Scan>};

}  // namespace tpu::gst
