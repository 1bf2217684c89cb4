// SMALL ! tpuinfer name=small overlay=false ! fakesink
// MAIN ! tpuattach from=small ! tpuoverlay ! ...
#include "plugins/gst/elements/elements.h"
#include "plugins/gst/glue/in_place_element.h"
#include "plugins/gst/glue/video.h"
#include "plugins/gst/meta/result_meta.h"
#include "plugins/vision/engine/result_history.h"

namespace tpu::gst {
namespace {

using vision::ReportPtr;
using vision::ResultHistory;

/// Writes what leaves an element into a history, for as long as this exists.
class HistoryProbe {
 public:
  HistoryProbe(GstPad* pad, const std::shared_ptr<ResultHistory>& history)
      : pad_(GST_PAD(gst_object_ref(pad))) {
    const auto kinds =
        GstPadProbeType(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM |
                        GST_PAD_PROBE_TYPE_EVENT_FLUSH);
    // The probe may still be running when it is removed, so it has its own share in the history.
    probe_ = gst_pad_add_probe(pad_, kinds, record, new Share(history),
                               [](gpointer share) { delete static_cast<Share*>(share); });
  }
  HistoryProbe(const HistoryProbe&) = delete;
  HistoryProbe& operator=(const HistoryProbe&) = delete;
  ~HistoryProbe() {
    gst_pad_remove_probe(pad_, probe_);
    gst_object_unref(pad_);
  }

 private:
  using Share = std::shared_ptr<ResultHistory>;

  static GstPadProbeReturn record(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer share) noexcept {
    ResultHistory& history = **static_cast<Share*>(share);
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
      GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
      const std::vector<Attachment> carried = attachments_of(buffer);
      if (const auto pts = pts_of(buffer))
        history.add(*pts, carried.empty() ? nullptr : carried.back().report);
      return GST_PAD_PROBE_OK;
    }
    const GstEventType type = GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info));
    if (type == GST_EVENT_EOS) history.end();
    if (type == GST_EVENT_FLUSH_STOP) history.forget();
    return GST_PAD_PROBE_OK;
  }

  GstPad* pad_;
  gulong probe_;
};

struct AttachProperties {
  std::string from;

  SettingList settings() {
    return {setting::text("from", from, "The name of the tpuinfer on the other stream")};
  }
};

class Attach final : public InPlaceElement {
 public:
  using InPlaceElement::InPlaceElement;

  void start() override;
  void stop() override { probe_.reset(); }
  void interrupt() override { history_->set_interrupted(true); }
  void reset() override { history_->set_interrupted(false); }
  void process(GstBuffer* buffer) override;

 private:
  const std::shared_ptr<ResultHistory> history_ = std::make_shared<ResultHistory>();
  std::optional<HistoryProbe> probe_;
  std::optional<vision::Duration> wait_limit_;
  ReportPtr taken_;
  Attachment carried_;
};

void Attach::start() {
  const std::string name = properties().read<AttachProperties>().from;
  g_autoptr(GstObject) parent = gst_element_get_parent(owner());
  g_autoptr(GstElement) source =
      parent ? gst_bin_get_by_name_recurse_up(GST_BIN(parent), name.c_str()) : nullptr;
  g_autoptr(GstPad) pad =
      source && source != owner() ? gst_element_get_static_pad(source, "src") : nullptr;
  if (!pad)
    fail(ErrorCode::kInvalidArgument, "tpuattach finds no other element called '", name,
         "'; write `tpuinfer name=small` on the small stream, and `tpuattach from=small` here");
  history_->forget();
  history_->set_interrupted(false);
  probe_.emplace(pad, history_);
  wait_limit_.reset();
  taken_.reset();
  carried_ = {.source = name};
}

void Attach::process(GstBuffer* buffer) {
  const std::optional<int64_t> pts = pts_of(buffer);
  if (!pts)
    return warnings().add("tpuattach matches frames by their timestamps, and these have none");
  if (!wait_limit_)
    wait_limit_ = upstream_is_live() ? vision::Duration::zero() : vision::kLongestStreamWait;
  const ReportPtr report = history_->find(*pts, *wait_limit_);
  if (!report) return;
  carried_.fresh = report != taken_;
  if (carried_.fresh) {
    // Boxes are fractions, so only the size differs between the streams.
    vision::Result result = *report;
    result.width = input().width;
    result.height = input().height;
    carried_.report = std::make_shared<const vision::Report>(std::move(result));
    taken_ = report;
  }
  attach(buffer, input(), carried_);
}

}  // namespace

const ElementType kAttachElement = {
    .name = "tpuattach",
    .type_name = "GstTpuAttach",
    .long_name = "Results from a second stream",
    .classification = "Filter/Analyzer/Video",
    .description =
        "Gives each frame the result of the frame with the same timestamp on another stream, so "
        "that a camera's small stream is inferred on and its main one drawn on. Try: ... ! "
        "tpuinfer name=small overlay=false ! fakesink  ... ! tpuattach from=small ! tpuoverlay ! "
        "...",
    .properties = specs_of<AttachProperties>,
    .parent = gst_base_transform_get_type,
    .init_class = InPlaceElement::init_class,
    .make = make_element<Attach>};

}  // namespace tpu::gst
