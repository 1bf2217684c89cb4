#include "app/drone-feed/flight/telemetry/camera_notes.h"

#include "tpuinfer/error.h"

namespace tpu::feed {
namespace {

constexpr const char* kFisheyeNote = "cal_fish";
constexpr std::pair<const char*, const char*> kFrameNotes[] = {{"gmb_earth", "earth"},
                                                               {"gmb_body", "body"}};

/// These call `visit(name, field)` for each number.
void for_each_of_view(auto& view, const auto& visit) {
  visit("hfov", view.hfov_degrees);
  visit("pitch", view.pitch_degrees);
  visit("yaw", view.yaw_degrees);
  visit("roll", view.roll_degrees);
  visit("gimbal", view.gimbal);
  visit("latency_ms", view.latency_ms);
  visit("hdg_error", view.heading_error_degrees);
  visit("hgt_error", view.height_error_metres);
}

void for_each_of_calibration(auto& calibration, const auto& visit) {
  auto& lens = calibration.in_pixels;
  visit("cal_width", calibration.width);
  visit("cal_height", calibration.height);
  visit("cal_fx", lens.focal_x);
  visit("cal_fy", lens.focal_y);
  visit("cal_skew", lens.skew);
  visit("cal_cx", lens.centre_x);
  visit("cal_cy", lens.centre_y);
  for (size_t i = 0; i < lens.distortion.size(); ++i) visit(concat("cal_d", i), lens.distortion[i]);
}

}  // namespace

mavlink::Notes notes_on(const Locator& camera) {
  mavlink::Notes notes;
  const auto note = [&notes](const std::string& name, double value) {
    if (!std::isnan(value)) notes[name] = static_cast<float>(value);
  };
  for_each_of_view(camera.settings(), note);
  for (const auto& [name, frame] : kFrameNotes) {
    if (camera.settings().gimbal_frame == frame) note(name, 1);
  }
  if (const auto& calibration = camera.calibration()) {
    note(kFisheyeNote, calibration->in_pixels.model == vision::Lens::Model::kFisheye);
    for_each_of_calibration(*calibration, note);
  }
  return notes;
}

Locator noted_camera(const mavlink::Notes& notes, const Settings& given) {
  const auto recall = [&notes]<class Field>(const std::string& name, Field& field) {
    if (notes.contains(name)) field = static_cast<Field>(notes.at(name));
  };
  ViewSettings view;
  for_each_of_view(view, recall);
  for (const auto& [name, frame] : kFrameNotes) {
    if (notes.contains(name)) view.gimbal_frame = frame;
  }
  const bool has_other_lens = given.get<ViewSettings>().has_lens();
  if (has_other_lens) view.hfov_degrees = 0;
  view = given.get(view);
  if (has_other_lens || !notes.contains(kFisheyeNote)) return Locator(view);
  vision::Calibration calibration;
  if (notes.at(kFisheyeNote) != 0) calibration.in_pixels.model = vision::Lens::Model::kFisheye;
  for_each_of_calibration(calibration, recall);
  view.calibration = "the recording's calibration";
  return {view, calibration};
}

}  // namespace tpu::feed
