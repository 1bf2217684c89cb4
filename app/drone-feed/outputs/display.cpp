// Shows the picture in a window, or on HDMI or composite out.
#include "app/common/computer.h"
#include "app/drone-feed/outputs/output.h"
#include "app/drone-feed/outputs/screen.h"
#include "app/drone-feed/video/plans.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

class Display final : public Output {
 public:
  Display(const Chain& chain, std::optional<Screen> screen)
      : screen_(std::move(screen)), pipeline_("display", chain, {}) {
    pipeline_.start();
  }

  void take_picture(const Frame& frame) override {
    pipeline_.push(screen_ ? fit_to_screen(frame.share(), *screen_) : frame.share());
  }

 private:
  std::optional<Screen> screen_;
  Pipeline pipeline_;
};

std::unique_ptr<Output> open_display(Chain chain) {
  if (chain.back().factory != "kmssink") return std::make_unique<Display>(chain, std::nullopt);
  const std::optional<Screen> screen = find_screen();
  if (!screen) {
    fail(ErrorCode::kIo,
         "there is no screen in /dev/dri that this user may open: join the group video and, on a "
         "Pi, put dtoverlay=vc4-kms-v3d in config.txt");
  }
  chain.back() = plan_kmssink(*screen, Machine::probe().has_property("kmssink", "skip-vsync"));
  return std::make_unique<Display>(chain, screen);
}

}  // namespace

std::optional<OutputPlan> plan_display(const Settings& settings) {
  const DisplaySettings& display = settings.display;
  if (!display.enabled) return std::nullopt;
  const char* usual = has_desktop() ? "autovideosink" : "kmssink";
  const ElementPlan sink{display.sink == "auto" ? usual : display.sink, {{"sync", "false"}}};
  const Chain chain = {raw_inlet(1), {"videoconvert"}, sink};
  return OutputPlan{
      .name = "the display", .heading = "display", .chain = chain, .open = [chain](OutputHost&) {
        return open_display(chain);
      }};
}

}  // namespace tpu::feed
