#include "app/drone-feed/video/stream_inspector.h"

#include <array>

#include "plugins/vision/text.h"

namespace tpu::feed {
namespace {

constexpr int kFirstDynamicPayloadType = 96;

bool announces_parts(GstEvent* event) {
  if (!gst_event_has_name(event, "http-headers")) return false;
  const Owned<char> headers(gst_structure_to_string(gst_event_get_structure(event)));
  return vision::lower_case(headers.get()).find("multipart/x-mixed-replace") != std::string::npos;
}

bool holds_start_of_jpeg(GstBuffer* buffer) {
  return Mapped(buffer).view().find("\xff\xd8\xff") != std::string::npos;
}

}  // namespace

StreamInspector::StreamInspector(GstElement* decoder, const std::string& location,
                                 std::function<void(Payload)> on_payload)
    : on_payload_(std::move(on_payload)) {
  g_signal_connect(decoder, "autoplug-continue", G_CALLBACK(on_stream), this);
  const bool names_encoding = location.find("encoding-name=") != std::string::npos ||
                              location.find("caps=") != std::string::npos;
  const bool is_bare_udp = location.starts_with("udp:") || location.starts_with("rtp:");
  if (location.starts_with("http") || (is_bare_udp && !names_encoding)) {
    g_signal_connect(decoder, "deep-element-added", G_CALLBACK(on_element), this);
  }
}

void StreamInspector::on_element(GstBin* /*top*/, GstBin* /*bin*/, GstElement* element,
                                 StreamInspector* self) {
  const std::string_view type = G_OBJECT_TYPE_NAME(element);
  if (type != "GstSoupHTTPSrc" && type != "GstUDPSrc") return;
  const Owned<GstPad> pad(gst_element_get_static_pad(element, "src"));
  gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
                    type == "GstUDPSrc" ? on_datagram : on_http, self, nullptr);
}

gboolean StreamInspector::on_stream(GstElement* /*decoder*/, GstPad* /*pad*/, GstCaps* caps,
                                    StreamInspector* self) {
  if (gst_caps_get_size(caps) == 0) return TRUE;
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  const char* media = gst_structure_get_string(fields, "media");
  const std::string_view kind = media ? media : gst_structure_get_name(fields);
  if (kind.starts_with("audio")) self->saw_sound_ = true;
  // A container's name starts with "video/" whatever it holds.
  if (kind == "video" || gst_structure_has_field(fields, "width")) self->saw_video_ = true;
  return TRUE;
}

// Once a stream is recognised its data is dropped, so that the decoder reports no error over it.
GstPadProbeReturn StreamInspector::on_http(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer self) {
  StreamInspector& inspector = *static_cast<StreamInspector*>(self);
  if (!(info->type & GST_PAD_PROBE_TYPE_BUFFER)) {
    inspector.is_multipart_ |= announces_parts(GST_PAD_PROBE_INFO_EVENT(info));
    return GST_PAD_PROBE_OK;
  }
  if (!inspector.is_multipart_) return GST_PAD_PROBE_REMOVE;
  if (inspector.on_payload_ && holds_start_of_jpeg(GST_PAD_PROBE_INFO_BUFFER(info))) {
    std::exchange(inspector.on_payload_, nullptr)(Payload::kMjpeg);
  }
  return inspector.on_payload_ ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
}

// A piece of MPEG-TS can start as RTP does, so it takes two packets in a row.
GstPadProbeReturn StreamInspector::on_datagram(GstPad* /*pad*/, GstPadProbeInfo* info,
                                               gpointer self) {
  StreamInspector& inspector = *static_cast<StreamInspector*>(self);
  if (!(info->type & GST_PAD_PROBE_TYPE_BUFFER)) return GST_PAD_PROBE_OK;
  std::array<uint8_t, 12> header{};
  gst_buffer_extract(GST_PAD_PROBE_INFO_BUFFER(info), 0, header.data(), header.size());
  if (header[0] >> 6 != 2 || (header[1] & 0x7f) < kFirstDynamicPayloadType) {
    return GST_PAD_PROBE_REMOVE;
  }
  const RtpPacket packet{GST_READ_UINT32_BE(&header[8]), GST_READ_UINT16_BE(&header[2])};
  const auto last = std::exchange(inspector.last_packet_, packet);
  if (inspector.on_payload_ && last && last->stream == packet.stream &&
      last->sequence == static_cast<uint16_t>(packet.sequence - 1)) {
    std::exchange(inspector.on_payload_, nullptr)(Payload::kRtpH264);
  }
  return GST_PAD_PROBE_DROP;
}

}  // namespace tpu::feed
