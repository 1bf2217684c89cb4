// ... ! tpuinfer overlay=false ! tputrack ! tpuoverlay ! ...
#include "plugins/gst/elements/elements.h"
#include "plugins/gst/elements/painter.h"
#include "plugins/gst/glue/in_place_element.h"
#include "plugins/gst/meta/region_meta.h"
#include "plugins/gst/meta/result_meta.h"
#include "plugins/gst/meta/scan_meta.h"
#include "plugins/settings/table.h"

namespace tpu::gst {
namespace {

struct OverlayProperties : vision::Messages {
  vision::OverlayOptions drawing;

  SettingList settings() {
    using namespace setting;
    const SettingList messages = {
        live(text("status", status,
                  "One line of text along the bottom, inside analogue video's safe area. "
                  "Empty: none")),
        live(text("notice", notice,
                  "Large text in the middle of the picture, such as NO SIGNAL. Empty: none")),
        live(text(
            "banner", banner,
            "A few large words near the bottom, in black on yellow, for an alert such as PERSON "
            "42 M NE. Empty: none")),
        live(text("warning", warning,
                  "A fault's message of up to about 200 characters, in white on red near the "
                  "top. Empty: none"))};
    return overlay_settings(drawing) + messages;
  }
};

class Overlay final : public InPlaceElement {
 public:
  using InPlaceElement::InPlaceElement;

  void process(GstBuffer* buffer) override {
    drop_scan(buffer);
    if (properties().take_changed()) options_ = properties().read<OverlayProperties>();
    const std::vector<Attachment> attachments = attachments_of(buffer);
    const vision::Result regions =
        attachments.empty() ? read_regions(buffer, input()) : vision::Result{};
    results_.clear();
    warn_if_drawn_on(buffer, "tpuoverlay does not draw its results again");
    for (const Attachment& attachment : attachments)
      if (!attachment.drawn) results_.push_back(&attachment.to_draw());
    if (attachments.empty()) results_.push_back(&regions);
    painter_.paint(input(), buffer, results_, options_.drawing, options_);
  }

 private:
  Painter painter_;
  OverlayProperties options_;
  std::vector<const vision::Result*> results_;  // each buffer's own; kept for its memory
};

}  // namespace

const ElementType kOverlayElement = {
    .name = "tpuoverlay",
    .type_name = "GstTpuOverlay",
    .long_name = "Inference overlay",
    .classification = "Filter/Editor/Video",
    .description =
        "Draws the results that frames carry: those of tpuinfer and tputrack, or else any "
        "detector's region-of-interest meta. Try: ... ! tpuinfer overlay=false ! tputrack ! "
        "tpuoverlay ! ...",
    .properties = specs_of<OverlayProperties>,
    .parent = gst_base_transform_get_type,
    .init_class = InPlaceElement::init_class,
    .make = make_element<Overlay>};

}  // namespace tpu::gst
