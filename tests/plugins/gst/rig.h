// Drives the elements as an application would: through GStreamer alone.
#pragma once

#include <gst/check/gstharness.h>
#include <gst/video/video.h>
#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tpuinfer/tensor.h"

namespace tpu::test {

struct Unref {
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
  void operator()(GstStructure* structure) const { gst_structure_free(structure); }
};
using Buffer = std::unique_ptr<GstBuffer, Unref>;
using Structure = std::unique_ptr<GstStructure, Unref>;

inline constexpr uint32_t kRed = 0xFF0000, kGreen = 0x00FF00, kBlue = 0x0000FF, kGrey = 0x606060;
inline constexpr GstClockTime kFrameTime = GST_SECOND / 25;

/// In pixels.
struct Patch {
  int x = 0, y = 0, width = 0, height = 0;
  uint32_t colour = kRed;
};

GstVideoInfo video(int width, int height, GstVideoFormat format = GST_VIDEO_FORMAT_RGB);
/// Patches on grey. `padding` bytes follow each row, and a GstVideoMeta then says so.
Buffer picture(const GstVideoInfo& info, const std::vector<Patch>& patches, int padding = 0);
/// What fills one of the tiny detector's 8x8 cells in a stretched frame.
Patch cell(const GstVideoInfo& info, int column, int row, uint32_t colour = kRed);
Bytes bytes_in(const Buffer& buffer);

struct Region {
  int id = 0;
  std::string label;
  Patch area;
  double confidence = -1;
  int track = -1;
};
/// Looked up by id, from 0 on.
std::vector<Region> regions_of(const Buffer& buffer);
/// The fields of TpuResultMeta, or null.
const GstStructure* result_of(const Buffer& buffer);
/// The bytes of its field `tensor-0`.
Bytes first_tensor_of(const Buffer& buffer);

/// These fail the test if there is no such field of that type.
uint64_t number_in(const GstStructure* fields, const char* name);
double real_in(const GstStructure* fields, const char* name);
bool flag_in(const GstStructure* fields, const char* name);
std::string text_in(const GstStructure* fields, const char* name);

/// "tpuinfer" with one of the tiny models and their labels, on the simulated Coral.
std::string tiny_infer(const std::string& model, const std::string& more = "");
std::string read_text(const std::string& path);
bool contains(const std::string& text, const std::string& part);

/// Elements between a source and a sink that the test plays. The source is not live.
class Rig {
 public:
  Rig(const std::string& launch_line, const GstVideoInfo& info);
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  GstHarness* harness() { return harness_; }
  void set_caps(const GstVideoInfo& info);
  void make_live() { gst_harness_set_live(harness_, TRUE); }
  /// Sets a property of the element that `factory` made, as a launch line would.
  void set(const char* factory, const char* property, const char* value);
  Structure stats();

  /// Stamps the frame with the next time, and returns what comes out for it.
  Buffer pass(Buffer frame);
  Buffer pass_at(Buffer frame, GstClockTime pts);
  /// Passes copies of the frame, a few milliseconds apart, until one satisfies `done`.
  Buffer pass_until(const Buffer& frame, const std::function<bool(const Buffer&)>& done);
  void flush();
  void end() { gst_harness_push_event(harness_, gst_event_new_eos()); }

  /// The field `json` of every message of that name so far.
  std::vector<std::string> results(const char* name = "tpuinfer-result");
  /// The text of every error, or of every warning, so far.
  std::vector<std::string> complaints(GstMessageType type);

 private:
  void take_messages();

  GstHarness* harness_ = nullptr;
  GstBus* bus_ = nullptr;
  GstClockTime next_pts_ = 0;
  std::vector<GstMessage*> messages_;
};

}  // namespace tpu::test
