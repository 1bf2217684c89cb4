// ... ! tpuinfer overlay=false ! tputrack ! tpuoverlay ! ...
#include "plugins/gst/elements/elements.h"
#include "plugins/gst/elements/painter.h"
#include "plugins/gst/glue/in_place_element.h"
#include "plugins/gst/meta/region_meta.h"
#include "plugins/gst/meta/result_meta.h"

namespace tpu::gst {
namespace {

class Overlay final : public InPlaceElement {
 public:
  using InPlaceElement::InPlaceElement;

  void process(GstBuffer* buffer) override {
    if (properties().take_changed()) {
      status_ = properties().text("status");
      notice_ = properties().text("notice");
    }
    const std::vector<Attachment> attachments = attachments_of(buffer);
    Painter::Canvas canvas = painter_.on(input(), buffer);
    for (const Attachment& attachment : attachments) canvas.draw(attachment.report->result);
    if (attachments.empty()) canvas.draw(read_regions(buffer, input()));
    canvas.draw_status(status_);
    canvas.draw_notice(notice_);
  }

 private:
  Painter painter_;
  std::string status_, notice_;
};

std::vector<GParamSpec*> overlay_properties() {
  return {text_property({"status", "Status line",
                         "One line of text along the bottom, inside analogue video's safe area. "
                         "Empty: none",
                         Change::kWhilePlaying}),
          text_property({"notice", "Notice",
                         "Large text in the middle of the picture, such as NO SIGNAL. Empty: none",
                         Change::kWhilePlaying})};
}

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
    .properties = overlay_properties,
    .parent = gst_base_transform_get_type,
    .init_class = InPlaceElement::init_class,
    .make = make_element<Overlay>};

}  // namespace tpu::gst
