#include "app/drone-feed/outputs/screen.h"

#include <fcntl.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

#include <algorithm>
#include <span>

#include "app/common/computer.h"
#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

template <class T>
std::unique_ptr<T, void (*)(T*)> held(T* answer, void (*release)(T*)) {
  return {answer, release};
}

uint32_t plane_showing(int card, const drmModeCrtc& output) {
  const auto planes = held(drmModeGetPlaneResources(card), drmModeFreePlaneResources);
  if (!planes || !output.buffer_id) return 0;
  for (const uint32_t id : std::span(planes->planes, planes->count_planes)) {
    const auto plane = held(drmModeGetPlane(card, id), drmModeFreePlane);
    if (plane && plane->crtc_id == output.crtc_id && plane->fb_id == output.buffer_id) return id;
  }
  return 0;
}

Screen screen_on(int card, const std::string& driver, uint32_t id) {
  const auto connector = held(drmModeGetConnectorCurrent(card, id), drmModeFreeConnector);
  if (!connector) return {driver};
  const auto encoder = held(drmModeGetEncoder(card, connector->encoder_id), drmModeFreeEncoder);
  if (!encoder) return {driver};
  const auto output = held(drmModeGetCrtc(card, encoder->crtc_id), drmModeFreeCrtc);
  if (!output || !output->mode_valid) return {driver};
  return {.driver = driver,
          .connector = id,
          .console_plane = plane_showing(card, *output),
          .width = output->mode.hdisplay,
          .height = output->mode.vdisplay,
          .is_composite = connector->connector_type == DRM_MODE_CONNECTOR_Composite};
}

}  // namespace

std::optional<Screen> find_screen() {
  std::vector<Screen> screens;
  for (const auto& path : Computer().list("/dev/dri")) {
    if (!path.filename().string().starts_with("card")) continue;
    const Descriptor card(open(path.c_str(), O_RDWR | O_CLOEXEC));
    const auto version = held(drmGetVersion(card.get()), drmFreeVersion);
    const auto parts = held(drmModeGetResources(card.get()), drmModeFreeResources);
    if (!version || !parts) continue;
    drmSetClientCap(card.get(), DRM_CLIENT_CAP_UNIVERSAL_PLANES, 1);
    for (const uint32_t id : std::span(parts->connectors, parts->count_connectors)) {
      screens.push_back(screen_on(card.get(), version->name, id));
    }
  }
  if (screens.empty()) return std::nullopt;
  return std::ranges::max(screens, {}, [](const Screen& screen) {
    return std::pair(screen.connector != 0, screen.is_composite);
  });
}

ElementPlan plan_kmssink(const Screen& screen, bool can_skip_vsync) {
  // With no name, it waits for each of a dozen drivers in turn.
  ElementPlan sink{"kmssink", {{"sync", "false"}, {"driver-name", screen.driver}}};
  if (!screen.connector) return sink;
  sink.properties["connector-id"] = concat(screen.connector);
  if (!can_skip_vsync) return sink;
  // Showing a frame already waits for the vertical blank, so a second wait halves the rate.
  sink.properties["skip-vsync"] = "true";
  // In the console's place, the picture has black beside it. Not every driver can scale that plane.
  if (screen.driver == "vc4" && screen.console_plane) {
    sink.properties["plane-id"] = concat(screen.console_plane);
  }
  return sink;
}

Frame fit_to_screen(Frame frame, const Screen& screen) {
  const GstStructure* format = gst_caps_get_structure(frame.caps.get(), 0);
  int width = 0, height = 0;
  gst_structure_get(format, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height, nullptr);
  // Without this, kmssink takes the size that it scales to for the size of the picture.
  frame.buffer.reset(gst_buffer_make_writable(frame.buffer.release()));
  GstVideoCropMeta* whole = gst_buffer_add_video_crop_meta(frame.buffer.get());
  whole->x = whole->y = 0;
  whole->width = width;
  whole->height = height;
  if (screen.is_composite) {
    frame.caps.reset(gst_caps_make_writable(frame.caps.release()));
    gst_caps_set_simple(frame.caps.get(), "pixel-aspect-ratio", GST_TYPE_FRACTION,
                        screen.width * height, screen.height * width, nullptr);
  }
  return frame;
}

}  // namespace tpu::feed
