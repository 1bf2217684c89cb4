// A screen with no desktop on it, which kmssink draws on.
#pragma once

#include <optional>
#include <string>

#include "app/drone-feed/base/pipeline.h"

namespace tpu::feed {

struct Screen {
  std::string driver;  // such as "vc4"
  /// The rest are zero if no output is switched on.
  uint32_t connector = 0, console_plane = 0;
  int width = 0, height = 0;
  bool is_composite = false;
};

/// Prefers an output that is switched on, and among those a composite one. Nothing if this user can
/// open no display's driver.
std::optional<Screen> find_screen();

/// kmssink has had `skip-vsync` since GStreamer 1.22.
ElementPlan plan_kmssink(const Screen& screen, bool can_skip_vsync);

/// The same pixels, labelled so that kmssink shows them all, and stretches them over the whole of
/// a PAL or NTSC frame.
Frame fit_to_screen(Frame frame, const Screen& screen);

}  // namespace tpu::feed
