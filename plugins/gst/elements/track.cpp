// ... ! tpuinfer overlay=false ! tputrack ! tpuoverlay ! ...
#include <algorithm>

#include "plugins/gst/elements/elements.h"
#include "plugins/gst/glue/in_place_element.h"
#include "plugins/gst/glue/reporter.h"
#include "plugins/gst/glue/video.h"
#include "plugins/gst/meta/region_meta.h"
#include "plugins/gst/meta/result_meta.h"
#include "plugins/settings/table.h"

namespace tpu::gst {
namespace {

bool is_trackable(const Attachment& attachment) {
  return !attachment.tracked && has_objects(*attachment.report);
}

struct TrackProperties : vision::TrackerOptions {
  ReportOptions report;

  SettingList settings() {
    return tracker_settings(*this) +
           report.settings(
               "A file to replace with one line of JSON for each frame that has a result, with the "
               "boxes as they are on that frame. The same line is the field 'json' of the element "
               "message 'tputrack-result'");
  }
};

class Track final : public InPlaceElement {
 public:
  using InPlaceElement::InPlaceElement;

  void start() override {
    options_ = properties().read<TrackProperties>();
    tracker_ = vision::Tracker(options_);
    source_.clear();
    frames_ = 0;
    has_seen_frame_ = false;
    reporter_.open(options_.report);
  }
  void stop() override { reporter_.close(); }
  void reset() override { tracker_.reset(); }
  void process(GstBuffer* buffer) override;

  vision::Tracker* lend_to(const std::string& source, const vision::TrackerOptions& options) {
    if (options != options_ || (!source_.empty() && source_ != source)) return nullptr;
    source_ = source;
    return &tracker_;
  }

 private:
  std::optional<Attachment> take_own_source(std::vector<Attachment>& attachments);
  void advance(GstBuffer* buffer, const std::optional<vision::FrameMotion>& motion);
  void report(const vision::Report& result, bool fresh);

  Reporter reporter_{*this, "tputrack-result"};
  TrackProperties options_;
  vision::Tracker tracker_;
  std::string source_;  // the tpuinfer that is tracked: the first whose objects came
  bool has_seen_frame_ = false;
  uint64_t frames_ = 0;  // the tracker's count, which has risen if a borrower has moved it on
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

void Track::advance(GstBuffer* buffer, const std::optional<vision::FrameMotion>& motion) {
  if (!options_.camera_motion) return tracker_.advance({frame_format(input())}, pts_of(buffer));
  warn_if_drawn_on(buffer, "tputrack takes its boxes for part of the scene");
  tracker_.advance(MappedFrame(input(), buffer, GST_MAP_READ).frame(), pts_of(buffer), motion);
}

void Track::report(const vision::Report& result, bool fresh) {
  try {
    reporter_.report(result, fresh);
  } catch (const Error& error) {
    warnings().add(error.what());  // the video outranks its results file
  }
}

void Track::process(GstBuffer* buffer) {
  if (!std::exchange(has_seen_frame_, true) && upstream_is_live()) reporter_.go_live();
  std::vector<Attachment> others = attachments_of(buffer);
  const std::optional<Attachment> own = take_own_source(others);
  // Regions are another detector's only if none of ours has put any there.
  const bool may_be_bare =
      source_.empty() && std::all_of(others.begin(), others.end(), [](const auto& other) {
        return other.report->objects.empty();
      });
  const vision::Result regions = may_be_bare ? read_regions(buffer, input()) : vision::Result{};
  const bool bare = !regions.objects.empty();

  // Results with no objects pass through, and are reported so that one listener hears everything.
  for (const Attachment& other : others) {
    if (!other.fresh || other.tracked || is_trackable(other)) continue;
    for (const vision::ReportPtr& earlier : other.superseded) report(*earlier, true);
    report(*other.report, true);
  }
  if (!others.empty() && source_.empty() && !bare) return;

  const vision::Result* latest = own ? own->report.get() : bare ? &regions : nullptr;
  const bool same_size = own && latest->width == input().width && latest->height == input().height;
  if (tracker_.frames() == frames_) advance(buffer, same_size ? own->motion : std::nullopt);
  frames_ = tracker_.frames();
  if (own) {
    // A result for other tiles is not made void by a later one.
    for (const vision::ReportPtr& earlier : own->superseded)
      if (earlier->partial) tracker_.take(*earlier);
  }
  if (latest) tracker_.take(*latest);
  const vision::Result& moved = tracker_.project();
  if (!latest && moved.objects.empty()) return;
  const Attachment tracked{.source = source_,
                           .report = std::make_shared<const vision::Report>(moved),
                           .fresh = tracker_.took_new_result(),
                           .tracked = true,
                           .with_json = reporter_.with_json(),
                           .with_regions = reporter_.with_regions(),
                           .drawn = own && own->drawn};
  detach_all(buffer);
  if (bare) remove_regions(buffer);
  attach(buffer, input(), tracked);
  for (const Attachment& other : others) attach(buffer, input(), other);
  report(*tracked.report, tracked.fresh);
}

}  // namespace

vision::Tracker* borrow_tracker(GstElement* tputrack, const std::string& source,
                                const vision::TrackerOptions& options) {
  return element_as<Track>(tputrack).lend_to(source, options);
}

const ElementType kTrackElement = {
    .name = "tputrack",
    .type_name = "GstTpuTrack",
    .long_name = "Object tracker",
    .classification = "Filter/Analyzer/Video",
    .description =
        "Gives detected objects identities, and moves late results to where the objects are on "
        "each frame. It serves tpuinfer, or any detector that adds region-of-interest meta. Try: "
        "... ! tpuinfer overlay=false ! tputrack ! tpuoverlay ! ...",
    .properties = specs_of<TrackProperties>,
    .parent = gst_base_transform_get_type,
    .init_class = InPlaceElement::init_class,
    .make = make_element<Track>};

}  // namespace tpu::gst
