// The part that keeps the detector off the sky, and says when the ground cannot be searched.
#include "plugins/vision/ground/lookout.h"

#include <algorithm>
#include <cmath>

#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/flight/telemetry/locator.h"
#include "plugins/gst/meta/scan_meta.h"
#include "plugins/vision/draw/category.h"
#include "plugins/vision/text.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kProspectInterval = 190ms;
/// A turn or a gust is over sooner.
constexpr auto kAdviceDelay = 3s;
/// With more, a fault of the Coral is the trouble, and not the speed.
constexpr double kLongestRoundSeconds = 10;
constexpr double kLeastAdvisedSpeed = 2;  // metres a second

bool names_person(std::string_view name) {
  return vision::category_of(name) == vision::Category::kPerson;
}

class LookoutPart final : public Part {
 public:
  LookoutPart(const Settings& settings, Frames& frames, const Telemetry& telemetry,
              Channel<const Status>& reports, AlertChannel& pilot)
      : telemetry_(telemetry),
        pilot_(pilot),
        locator_(settings.get<ViewSettings>()),
        reports_(reports.subscribe([this](const Status& status) {
          const std::lock_guard lock(mutex_);
          inference_ = status.inference;
        })),
        frames_(frames.unsearched.subscribe(std::bind_front(&LookoutPart::mark, this))) {}

  void describe(Status& status) const override {
    const std::lock_guard lock(mutex_);
    if (advice_) status.faults.push_back(*advice_);
  }

 private:
  void mark(Frame& frame);
  std::optional<Fault> look_out(const Frame& frame);
  void settle(std::optional<Fault> advice, Nanoseconds now);

  Loop& loop_ = Loop::current();
  const Telemetry& telemetry_;
  AlertChannel& pilot_;

  // The frame's path has these.
  const Locator locator_;
  vision::Lookout lookout_;
  vision::Cells skipped_;
  Nanoseconds next_prospect_{0}, last_agreed_{0};

  mutable std::mutex mutex_;  // covers the two below
  InferenceStats inference_;
  std::optional<Fault> advice_;
  Subscription reports_, frames_;
};

void LookoutPart::mark(Frame& frame) {
  if (frame.time() >= next_prospect_) {
    next_prospect_ = frame.time() + kProspectInterval;
    const std::lock_guard lock(mutex_);
    settle(look_out(frame), frame.time());
  }
  if (skipped_ != vision::Cells{}) gst::set_skipped(frame.buffer.get(), skipped_);
}

std::optional<Fault> LookoutPart::look_out(const Frame& frame) {
  skipped_ = {};
  if (inference_.searched_width == 0) return std::nullopt;
  const GstVideoInfo video = frame.info();
  const auto view = locator_.gaze(telemetry_, frame.time(),
                                  {video.width, video.height, 1.0 * video.par_n / video.par_d});
  if (!view) return std::nullopt;
  const auto wanted = vision::split(inference_.classes, ",");
  const bool wants_people = wanted.empty() || std::ranges::any_of(wanted, names_person);
  const bool wants_more = wanted.empty() || !std::ranges::all_of(wanted, names_person);
  const vision::Prospect prospect = lookout_.prospect(
      *view, inference_.searched_width, wants_more ? vision::kCarMetres : vision::kPersonMetres);
  skipped_ = prospect.skipped;

  const vision::Viewpoint& from = view->viewpoint;
  if (!wants_people || from.height <= 0 || prospect.useful_height < 1) return std::nullopt;
  if (!prospect.passage_metres) {
    return Fault{"TOO HIGH", concat("too high to find people. Go down to ",
                                    std::floor(prospect.useful_height), " m")};
  }
  // Only every second turn is sure to go to the tile that has waited longest.
  const double round_seconds = 2 * inference_.tiles / inference_.inference_rate;
  if (!(round_seconds < kLongestRoundSeconds)) return std::nullopt;
  const double fastest = std::max(*prospect.passage_metres / round_seconds, kLeastAdvisedSpeed);
  if (std::hypot(from.velocity.forward, from.velocity.right) <= fastest) return std::nullopt;
  return Fault{"TOO FAST", concat("too fast for all of the ground to be searched. Slow down to ",
                                  std::floor(fastest), " m/s")};
}

void LookoutPart::settle(std::optional<Fault> advice, Nanoseconds now) {
  const bool agrees = advice.value_or(Fault{}).alarm == advice_.value_or(Fault{}).alarm;
  if (agrees || last_agreed_ == 0s) last_agreed_ = now;
  if (!agrees && now - last_agreed_ < kAdviceDelay) return;
  last_agreed_ = now;
  advice_ = std::move(advice);
  if (agrees || !advice_) return;
  loop_.post([this, news = *advice_] {
    warn(news.text);
    pilot_.send(news.alarm + " TO SEARCH");
  });
}

}  // namespace

template <>
void plan_part<"lookout">(Plan& plan, Frames& frames, Telemetry& telemetry,
                          Channel<const Status>& reports, AlertChannel& pilot) {
  const auto flight = FlightSettings::of(plan.settings);
  if (plan.mode == Mode::kSinglePass || !flight.has_telemetry() || !flight.view.has_lens()) return;
  plan.latest_keys = {};
  plan.add({.tag = "lookout", .name = "the lookout", .open = [&, settings = plan.settings] {
              return std::make_unique<LookoutPart>(settings, frames, telemetry, reports, pilot);
            }});
}

}  // namespace tpu::feed
