#include "app/drone-feed/base/pipeline.h"

#include <gio/gio.h>

#include "app/common/own_files.h"
#include "app/drone-feed/base/files.h"
#include "app/drone-feed/base/log.h"
#include "plugins/gst/meta/scan_meta.h"

namespace tpu::feed {
namespace {

std::string text_of(GstMessage* message) {
  Owned<GError> error;
  Owned<char> detail;
  const auto parse = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR ? gst_message_parse_error
                                                                    : gst_message_parse_warning;
  parse(message, Out(error), Out(detail));
  std::string text = error->message;
  if (text.ends_with('.')) text.pop_back();
  // Stock elements often keep the cause in the detail, below a line that names their source file.
  const std::string_view lines = detail ? detail.get() : "";
  const size_t cause = lines.find('\n');
  const bool ours = std::string_view(GST_MESSAGE_SRC_NAME(message)).starts_with("tpu");
  if (ours || cause == std::string_view::npos) return text;
  const std::string_view rest = lines.substr(cause + 1);
  return concat(text, " (", rest.substr(0, rest.find('\n')), ")");
}

/// Cameras add tracks of their own, such as a GoPro's sensor readings, which nothing here needs.
bool is_about_data_track(GstMessage* warning) {
  Owned<GError> error;
  gst_message_parse_warning(warning, Out(error), nullptr);
  return g_error_matches(error.get(), GST_STREAM_ERROR, GST_STREAM_ERROR_CODEC_NOT_FOUND) &&
         !matches("(video|image|audio)/", error->message);
}

void dispatch(const std::string& name, const Pipeline::Handlers& handlers, GstMessage* message) {
  const auto report_error = [&](const std::string& text) {
    if (!handlers.on_error) fail(ErrorCode::kIo, text);
    handlers.on_error(text);
  };
  switch (GST_MESSAGE_TYPE(message)) {
    case GST_MESSAGE_ERROR:
      return report_error(text_of(message));
    case GST_MESSAGE_WARNING:
      if (is_about_data_track(message)) return;
      // A video filter only warns of a frame that it cannot read, and passes on a blank one.
      if (!text_of(message).ends_with("(invalid video buffer received)"))
        return warn(name, ": ", text_of(message));
      return report_error(
          "its frames have fewer bytes than GStreamer needs, as happens to uncompressed video "
          "whose width is not a multiple of 8. Convert it to H.264");
    case GST_MESSAGE_EOS:
      if (handlers.on_end) handlers.on_end();
      return;
    default:
      return;
  }
}

// The muxer gives a picture as a list of 188-byte packets. Joined, it takes one write, which a
// kill cannot cut in half.
GstBuffer* join_packets(GstBufferList* list) {
  const size_t size = gst_buffer_list_calculate_size(list);
  auto* bytes = static_cast<uint8_t*>(g_malloc(size));
  for (size_t i = 0, done = 0; done < size; ++i) {
    done += gst_buffer_extract(gst_buffer_list_get(list, i), 0, bytes + done, size - done);
  }
  GstBuffer* whole = gst_buffer_new_wrapped(bytes, size);
  gst_buffer_copy_into(whole, gst_buffer_list_get(list, 0), GST_BUFFER_COPY_FLAGS, 0, -1);
  GST_BUFFER_PTS(whole) = GST_BUFFER_PTS(gst_buffer_list_get(list, 0));
  return whole;
}

// GObject deadlocks if one thread first uses a type while another sets up a class that names it, as
// udpsink's does GSocket. The parts start side by side, so these are registered beforehand.
void register_network_types() {
  for (const GType type : {G_TYPE_SOCKET, G_TYPE_INET_ADDRESS, G_TYPE_INET_SOCKET_ADDRESS,
                           G_TYPE_SOCKET_CLIENT, G_TYPE_SOCKET_CONNECTION, G_TYPE_PROXY_RESOLVER,
                           G_TYPE_TLS_CERTIFICATE, G_TYPE_TLS_DATABASE, G_TYPE_TASK}) {
    g_type_ensure(type);
  }
}

}  // namespace

void start_gstreamer() {
  register_network_types();
  Owned<GError> error;
  if (!gst_init_check(nullptr, nullptr, Out(error))) {
    fail(ErrorCode::kUnsupported, "GStreamer did not start: ", error->message);
  }
  const std::filesystem::path file = own_plugin();
  if (file.empty()) return;
  const Owned<GstPlugin> plugin(gst_plugin_load_file(file.c_str(), Out(error)));
  if (!plugin) fail(ErrorCode::kUnsupported, "cannot load the plugin: ", error->message);
}

Frame Frame::share() const {
  return {Owned<GstBuffer>(gst_buffer_ref(buffer.get())), Owned<GstCaps>(gst_caps_ref(caps.get()))};
}

Frame Frame::copy() const {
  Owned<GstBuffer> own(gst_buffer_copy_deep(buffer.get()));
  gst::drop_scan(own.get());
  return {std::move(own), Owned<GstCaps>(gst_caps_ref(caps.get()))};
}

std::optional<Frame> Frame::scan() const {
  GstSample* sample = gst::scan_of(buffer.get());
  if (!sample) return std::nullopt;
  return Frame{Owned<GstBuffer>(gst_buffer_ref(gst_sample_get_buffer(sample))),
               Owned<GstCaps>(gst_caps_ref(gst_sample_get_caps(sample)))};
}

void Frame::set_time(Nanoseconds time) {
  buffer.reset(gst_buffer_make_writable(buffer.release()));
  GST_BUFFER_PTS(buffer.get()) = time.count();
  GST_BUFFER_DTS(buffer.get()) = GST_CLOCK_TIME_NONE;
}

bool Frame::is_keyframe() const {
  return !GST_BUFFER_FLAG_IS_SET(buffer.get(), GST_BUFFER_FLAG_DELTA_UNIT);
}

GstVideoInfo Frame::info() const {
  GstVideoInfo result;
  if (!gst_video_info_from_caps(&result, caps.get())) {
    fail(ErrorCode::kUnsupported, "a frame has no video format");
  }
  return result;
}

void push_frame(GstElement* appsrc, Frame frame) {
  gst_app_src_set_caps(GST_APP_SRC(appsrc), frame.caps.get());
  gst_app_src_push_buffer(GST_APP_SRC(appsrc), frame.buffer.release());
}

Pipeline::Pipeline(const std::string& name, const Chain& chain, Handlers handlers)
    : handlers_(std::move(handlers)),
      name_(name),
      pipeline_(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(name.c_str())))),
      elements_(build(chain, GST_BIN(pipeline_.get()))) {
  const GList* inputs = elements_.back()->sinkpads;
  if (!inputs) fail(ErrorCode::kInvalidArgument, chain.back().factory, " is not a sink");
  int kinds = GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM;
  if (handlers_.on_frame) {
    kinds |= GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST |
             GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM;
  }
  gst_pad_add_probe(GST_PAD(inputs->data), static_cast<GstPadProbeType>(kinds), on_probe, this,
                    nullptr);
}

Pipeline::~Pipeline() { stop(); }

void Pipeline::stop() {
  bus_watch_.reset();
  gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
}

void Pipeline::start() {
  const Owned<GstBus> bus(gst_element_get_bus(pipeline_.get()));
  if (gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
    const Owned<GstMessage> error(gst_bus_pop_filtered(bus.get(), GST_MESSAGE_ERROR));
    fail(ErrorCode::kIo, error ? text_of(error.get()) : "the " + name_ + " did not start");
  }
  // The watch has copies, as a message may be in hand while the pipeline is destroyed.
  bus_watch_ = watch_bus(bus.get(), [name = name_, handlers = handlers_](GstMessage* message) {
    dispatch(name, handlers, message);
  });
}

std::vector<std::string> Pipeline::take_warnings() {
  const Owned<GstBus> bus(gst_element_get_bus(pipeline_.get()));
  std::vector<std::string> texts;
  while (const Owned<GstMessage> message{gst_bus_pop_filtered(bus.get(), GST_MESSAGE_WARNING)}) {
    texts.push_back(text_of(message.get()));
  }
  return texts;
}

void Pipeline::drain() {
  gst_app_src_end_of_stream(GST_APP_SRC(elements_.front()));
  std::unique_lock lock(mutex_);
  end_reached_.wait_for(lock, std::chrono::seconds(2), [this] { return ended_; });
}

bool Pipeline::rewind() {
  return gst_element_seek_simple(pipeline_.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0);
}

void Pipeline::view_input_of(GstElement* element, FrameViewer viewer) {
  FrameViewer& guarded =
      viewers_.emplace_back([this, viewer = std::move(viewer)](const Frame& frame) {
        loop_.guard([&] { viewer(frame); });
      });
  const auto lend = [](GstPad* pad, GstPadProbeInfo* info, gpointer taker) {
    const Frame frame{Owned<GstBuffer>(gst_buffer_ref(GST_PAD_PROBE_INFO_BUFFER(info))),
                      Owned<GstCaps>(gst_pad_get_current_caps(pad))};
    if (frame.caps) (*static_cast<FrameViewer*>(taker))(frame);
    return GST_PAD_PROBE_OK;
  };
  const Owned<GstPad> input(gst_element_get_static_pad(element, "sink"));
  gst_pad_add_probe(input.get(), GST_PAD_PROBE_TYPE_BUFFER, lend, &guarded, nullptr);
}

GstElement* Pipeline::find(std::string_view factory) const {
  for (GstElement* element : elements_) {
    if (GST_OBJECT_NAME(gst_element_get_factory(element)) == factory) return element;
  }
  return nullptr;
}

GstPadProbeReturn Pipeline::on_probe(GstPad* pad, GstPadProbeInfo* info, gpointer self) {
  GstPadProbeReturn verdict = GST_PAD_PROBE_HANDLED;
  Pipeline& pipeline = *static_cast<Pipeline*>(self);
  pipeline.loop_.guard([&] { verdict = pipeline.handle(pad, info); });
  return verdict;
}

void Pipeline::take(GstPad* pad, GstBuffer* buffer) {
  Frame frame{Owned<GstBuffer>(buffer), Owned<GstCaps>(gst_pad_get_current_caps(pad))};
  // The caps are gone while the pipeline shuts down.
  if (!frame.caps) return;
  // x264enc, for one, moves timestamps by a thousand hours, and its segment moves them back.
  const GstClockTime stamp = GST_BUFFER_PTS(buffer);
  if (segment_.format == GST_FORMAT_TIME && GST_CLOCK_TIME_IS_VALID(stamp)) {
    const GstClockTime running = gst_segment_to_running_time(&segment_, GST_FORMAT_TIME, stamp);
    if (running != stamp) frame.set_time(Nanoseconds(running));
  }
  handlers_.on_frame(std::move(frame));
}

void Pipeline::note(GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) gst_event_copy_segment(event, &segment_);
  if (GST_EVENT_TYPE(event) != GST_EVENT_EOS) return;
  const std::lock_guard lock(mutex_);
  ended_ = true;
  end_reached_.notify_all();
}

GstPadProbeReturn Pipeline::handle(GstPad* pad, GstPadProbeInfo* info) {
  if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
    take(pad, GST_PAD_PROBE_INFO_BUFFER(info));
    return GST_PAD_PROBE_HANDLED;
  }
  if (info->type & GST_PAD_PROBE_TYPE_BUFFER_LIST) {
    g_autoptr(GstBufferList) list = GST_PAD_PROBE_INFO_BUFFER_LIST(info);
    if (gst_buffer_list_length(list) > 0) take(pad, join_packets(list));
    return GST_PAD_PROBE_HANDLED;
  }
  if (info->type & GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return GST_PAD_PROBE_OK;
    // Unless told that strides are understood, cameras and decoders repack each padded frame.
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    return GST_PAD_PROBE_HANDLED;
  }
  note(GST_PAD_PROBE_INFO_EVENT(info));
  return GST_PAD_PROBE_OK;
}

bool gives_frame(const std::string& name, const Chain& chain,
                 const std::function<bool(const Frame&)>& is_wanted) {
  Loop loop;
  std::atomic<bool> found = false;
  const auto look = [&](const Frame& frame) {
    if (!is_wanted(frame)) return;
    found = true;
    loop.quit();
  };
  Pipeline trial(name, chain,
                 {look, [&](const std::string&) { loop.quit(); }, [&] { loop.quit(); }});
  trial.start();
  loop.run();
  return found;
}

}  // namespace tpu::feed
