// ... ! tpuinfer overlay=false ! tputrack ! tpuoverlay ! ...
#include <algorithm>

#include "plugins/gst/elements/elements.h"
#include "plugins/gst/glue/in_place_element.h"
#include "plugins/gst/glue/reporter.h"
#include "plugins/gst/glue/video.h"
#include "plugins/gst/meta/region_meta.h"
#include "plugins/gst/meta/result_meta.h"
#include "plugins/vision/track/tracker.h"

namespace tpu::gst {
namespace {

bool is_trackable(const Attachment& attachment) {
  const vision::Task task = attachment.report->result.task;
  return !attachment.tracked && (task == vision::Task::kDetect || task == vision::Task::kPose);
}

class Track final : public InPlaceElement {
 public:
  using InPlaceElement::InPlaceElement;

  void start() override {
    options_ = {.fade_time = properties().seconds("fade-time"),
                .memory_time = properties().seconds("memory-time"),
                .camera_motion = properties().flag("camera-motion")};
    tracker_ = vision::Tracker(options_);
    source_.clear();
    reporter_.open();
  }
  void stop() override { reporter_.close(); }
  void reset() override { tracker_.reset(); }
  void process(GstBuffer* buffer) override;

 private:
  std::optional<Attachment> take_own_source(std::vector<Attachment>& attachments);
  const vision::Result& follow(GstBuffer* buffer, const vision::Result* latest);
  void report(const Attachment& attachment);

  Reporter reporter_{*this, "tputrack-result"};
  vision::TrackerOptions options_;
  vision::Tracker tracker_;
  std::string source_;  // the tpuinfer that is tracked: the first whose objects came
};

std::optional<Attachment> Track::take_own_source(std::vector<Attachment>& attachments) {
  const auto own = std::find_if(attachments.rbegin(), attachments.rend(), [&](const auto& one) {
    return is_trackable(one) && (source_.empty() || one.source == source_);
  });
  if (own == attachments.rend()) return std::nullopt;
  Attachment taken = std::move(*own);
  attachments.erase(std::next(own).base());
  source_ = taken.source;
  return taken;
}

const vision::Result& Track::follow(GstBuffer* buffer, const vision::Result* latest) {
  if (!options_.camera_motion)
    return tracker_.track({frame_format(input())}, pts_of(buffer), latest);
  return tracker_.track(MappedFrame(input(), buffer, GST_MAP_READ).frame(), pts_of(buffer), latest);
}

void Track::report(const Attachment& attachment) {
  try {
    reporter_.report(*attachment.report, attachment.fresh);
  } catch (const Error& error) {
    warnings().add(error.what());  // the video outranks its results file
  }
}

void Track::process(GstBuffer* buffer) {
  std::vector<Attachment> others = attachments_of(buffer);
  const std::optional<Attachment> own = take_own_source(others);
  // Regions are another detector's only if none of ours has put any there.
  const bool may_be_bare =
      source_.empty() && std::all_of(others.begin(), others.end(), [](const auto& other) {
        return other.report->result.objects.empty();
      });
  const vision::Result regions = may_be_bare ? read_regions(buffer, input()) : vision::Result{};
  const bool bare = !regions.objects.empty();

  // Results with no objects pass through, and are reported so that one listener hears everything.
  for (const Attachment& other : others)
    if (other.fresh && !other.tracked && !is_trackable(other)) report(other);
  if (!others.empty() && source_.empty() && !bare) return;

  const vision::Result* latest = own ? &own->report->result : bare ? &regions : nullptr;
  const vision::Result& moved = follow(buffer, latest);
  if (!latest && moved.objects.empty()) return;
  const Attachment tracked{.source = source_,
                           .report = std::make_shared<const Report>(moved),
                           .fresh = tracker_.took_new_result(),
                           .tracked = true};
  detach_all(buffer);
  if (bare) remove_regions(buffer);
  attach(buffer, input(), tracked);
  for (const Attachment& other : others) attach(buffer, input(), other);
  report(tracked);
}

std::vector<GParamSpec*> track_properties() {
  const vision::TrackerOptions initial;
  return {
      seconds_property({"fade-time", "Fade time",
                        "Seconds for which an object keeps its box after it was last seen"},
                       initial.fade_time),
      seconds_property({"memory-time", "Memory time",
                        "Seconds within which a lost object comes back under its old identity"},
                       initial.memory_time),
      flag_property({"camera-motion", "Camera motion",
                     "Measure the camera's shift, roll and zoom from the frames, and move boxes "
                     "with it. A fixed camera can do without, and its pixels are then never read"},
                    initial.camera_motion),
      text_property({"results-file", "Results file",
                     "A file to replace with one line of JSON for each frame that has a result, "
                     "with the boxes as they are on that frame. The same line is the field 'json' "
                     "of the element message 'tputrack-result'"}),
  };
}

}  // namespace

const ElementType kTrackElement = {
    .name = "tputrack",
    .type_name = "GstTpuTrack",
    .long_name = "Object tracker",
    .classification = "Filter/Analyzer/Video",
    .description =
        "Gives detected objects identities, and moves late results to where the objects are on "
        "each frame. It serves tpuinfer, or any detector that adds region-of-interest meta. Try: "
        "... ! tpuinfer overlay=false ! tputrack ! tpuoverlay ! ...",
    .properties = track_properties,
    .parent = gst_base_transform_get_type,
    .init_class = InPlaceElement::init_class,
    .make = make_element<Track>};

}  // namespace tpu::gst
