// Shows the picture in a window, or on HDMI or composite out.
#include "app/common/computer.h"
#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/outputs/screen.h"
#include "app/drone-feed/video/machine.h"

namespace tpu::feed {
namespace {

struct DisplaySettings {
  bool enabled = false;
  std::string sink = "auto";

  Keys keys() {
    return section(
        "display",
        {setting::on_or_off("enabled", enabled, "Show the picture"),
         setting::text("sink", sink,
                       "A GStreamer video sink. `auto` is a window on a desktop, and otherwise "
                       "`kmssink`, for HDMI or composite out")},
        {{"--display", "enabled", "true",
          "Show the picture in a window, or on HDMI or composite out"}});
  }
};

class Display final : public Part {
 public:
  Display(const Chain& chain, const std::optional<Screen>& screen, Frames& frames)
      : pipeline_("display", chain, {}) {
    pipeline_.start();
    drawn_ = frames.drawn.subscribe([this, screen](const Frame& frame) {
      pipeline_.push(screen ? fit_to_screen(frame.share(), *screen) : frame.share());
    });
  }

 private:
  Pipeline pipeline_;
  Subscription drawn_;
};

std::unique_ptr<Part> open_display(Chain chain, Frames& frames) {
  std::optional<Screen> screen;
  if (chain.back().factory == "kmssink") {
    screen = find_screen();
    if (!screen) {
      fail(ErrorCode::kIo,
           "there is no screen in /dev/dri that this user may open: join the group video and, on a "
           "Pi, put dtoverlay=vc4-kms-v3d in config.txt");
    }
    chain.back() = plan_kmssink(*screen, Machine::probe().has_property("kmssink", "skip-vsync"));
  }
  return std::make_unique<Display>(chain, screen, frames);
}

}  // namespace

template <>
void plan_part<"display">(Plan& plan, Frames& frames) {
  const auto [enabled, sink] = plan.declare<DisplaySettings>();
  if (!enabled) return;
  // The aircraft's configuration is used at home too, where a desktop keeps its screen to itself.
  if (plan.mode == Mode::kSinglePass && sink == "kmssink" && (has_desktop() || !find_screen())) {
    return warn("--once leaves the display out, as there is no screen for kmssink");
  }
  const char* usual = has_desktop() ? "autovideosink" : "kmssink";
  const Chain chain = {raw_inlet("display", 1),
                       {"videoconvert"},
                       {sink == "auto" ? usual : sink, {{"sync", "false"}}}};
  plan.facts.has_screen = true;
  plan.add({.tag = "display", .name = "the display", .chain = chain, .open = [&, chain] {
              return open_display(chain, frames);
            }});
}

}  // namespace tpu::feed
