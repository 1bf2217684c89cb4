#include "plugins/gst/glue/neighbours.h"

#include <gst/base/gstbasetransform.h>

namespace tpu::gst {

std::string_view Neighbour::factory() const {
  GstElementFactory* made_by = gst_element_get_factory(element.get());
  return made_by ? GST_OBJECT_NAME(made_by) : "";
}

PadRef Neighbour::far_pad() const {
  GST_OBJECT_LOCK(element.get());
  const GList* pads = GST_PAD_IS_SRC(near_pad.get()) ? element->sinkpads : element->srcpads;
  PadRef only(pads && !pads->next ? GST_PAD_CAST(gst_object_ref(pads->data)) : nullptr);
  GST_OBJECT_UNLOCK(element.get());
  return only;
}

Neighbour neighbour_of(GstPad* pad) {
  PadRef peer(pad ? gst_pad_get_peer(pad) : nullptr);
  while (peer && GST_IS_PROXY_PAD(peer.get())) {
    const PadRef inner(GST_PAD_CAST(gst_proxy_pad_get_internal(GST_PROXY_PAD(peer.get()))));
    peer.reset(inner ? gst_pad_get_peer(inner.get()) : nullptr);
  }
  ElementRef element(peer ? gst_pad_get_parent_element(peer.get()) : nullptr);
  if (!element) return {};
  return {std::move(element), std::move(peer)};
}

ElementRef next_element(GstPad* source_pad, std::string_view factory) {
  for (Neighbour next = neighbour_of(source_pad); next.element;
       next = neighbour_of(next.far_pad().get())) {
    if (next.factory() == factory) return std::move(next.element);
    if (!GST_IS_BASE_TRANSFORM(next.element.get()) && next.factory() != "queue") break;
  }
  return nullptr;
}

bool is_live_upstream(GstPad* sink_pad) {
  g_autoptr(GstQuery) query = gst_query_new_latency();
  if (!gst_pad_peer_query(sink_pad, query)) {
    // A camera with no fixed rate gives no answer, but only a live source skips prerolling.
    GstState state = GST_STATE_NULL;
    gst_element_get_state(GST_PAD_PARENT(sink_pad), &state, nullptr, 0);
    return state == GST_STATE_PLAYING;
  }
  gboolean live = FALSE;
  gst_query_parse_latency(query, &live, nullptr, nullptr);
  return live;
}

}  // namespace tpu::gst
