// gst-launch-1.0 v4l2src ! tpuinfer ! videoconvert ! autovideosink
#include <algorithm>

#include "plugins/gst/elements/elements.h"
#include "plugins/gst/elements/infer_stats.h"
#include "plugins/gst/elements/model_swap.h"
#include "plugins/gst/elements/painter.h"
#include "plugins/gst/glue/in_place_element.h"
#include "plugins/gst/glue/neighbours.h"
#include "plugins/gst/glue/reporter.h"
#include "plugins/gst/meta/region_meta.h"
#include "plugins/gst/meta/result_meta.h"
#include "plugins/gst/meta/scan_meta.h"
#include "plugins/settings/table.h"

namespace tpu::gst {
namespace {

using vision::Engine;

/// Any size will do to learn whether a model takes a picture.
constexpr vision::FrameFormat kTrialFormat{vision::PixelFormat::kRgb, 16, 16};

constexpr const char* kFilterWarning =
    "this model is an image filter, which finds no objects, so nothing will be drawn; the element "
    "tpufilter shows its picture, and task=raw gives its tensor without this warning";

enum class Mode { kAuto, kLive, kBlocking };

struct InferProperties : InferenceOptions {
  Mode mode = Mode::kAuto;
  bool overlay = true;
  vision::OverlayOptions drawing;
  ReportOptions report;

  SettingList settings() {
    using namespace setting;
    const SettingList own = {
        choice("mode", mode, "Whether frames wait for their results",
               {{Mode::kAuto, "auto", "Live if the source is, as a camera is; else blocking"},
                {Mode::kLive, "live",
                 "Frames never wait and carry the latest result; a missing Coral is waited for"},
                {Mode::kBlocking, "blocking",
                 "Every frame gets its own result; a missing Coral is an error"}}),
        live(on_or_off("overlay", overlay,
                       "Draw results on the frames. Unset, it leaves that to a tpuoverlay further "
                       "on. Turn it off before tputrack or a second model"))};
    SettingList shared = inference_settings(*this);
    const SettingList swapped = swap_settings(*this);
    for (Setting& one : shared)
      one.live |= std::ranges::count(swapped, one.name, &Setting::name) > 0;
    return shared + tracker_settings(regions.tracker) + own + overlay_settings(drawing) +
           report.settings(
               "A file to replace with one line of JSON for each inference. The same line is the "
               "field 'json' of the element message 'tpuinfer-result'");
  }
};

std::vector<GParamSpec*> infer_properties() {
  std::vector<GParamSpec*> specs = specs_of<InferProperties>();
  specs.push_back(stats_spec());
  return specs;
}

class Infer final : public InPlaceElement {
 public:
  using InPlaceElement::InPlaceElement;

  void start() override;
  void stop() override;
  void process(GstBuffer* buffer) override;
  void drain() override;
  void interrupt() override;
  void reset() override;
  GstStructure* stats() const override;

 private:
  void adopt_tracker_settings();
  bool check_without_device();
  std::unique_ptr<Engine> make_engine(InferProperties options, const vision::FrameFormat& format);
  std::unique_ptr<Engine> install(std::unique_ptr<Engine> engine);
  void settle_mode();
  void follow_properties();
  ModelSwap::Loader plan_swap();
  bool follow_model();
  bool draws() const;
  bool shows_results() const;
  vision::Tracker* shared_tracker(GstBuffer* buffer) const;
  void submit(GstBuffer* buffer, vision::Aids aids);
  vision::ReportPtr infer_frame(GstBuffer* buffer);
  vision::ReportPtr classify_objects(GstBuffer* buffer);

  Reporter reporter_{*this, "tpuinfer-result"};
  Painter painter_;
  InferProperties options_;
  std::unique_ptr<ModelSwap> swap_;
  bool settled_ = false, must_tune_ = false, winding_down_ = false;
  bool drawing_given_ = false;
  bool draws_ = false;  // on the frame in hand
  std::string name_;
  std::unique_ptr<GstCaps, decltype(&gst_caps_unref)> scan_caps_{nullptr, gst_caps_unref};
  GstVideoInfo scan_format_{};  // as those have it

  // The streaming thread takes this lock only to change what it covers.
  mutable std::mutex engine_mutex_;
  std::unique_ptr<Engine> engine_;
  bool interrupted_ = false;
  vision::EngineStats idle_stats_;  // what `stats` gives while there is no engine
};

void Infer::start() {
  swap_ = std::make_unique<ModelSwap>(*this);
  options_ = properties().read<InferProperties>();
  adopt_tracker_settings();
  options_.request.session.on_warning = warning_handler();
  settled_ = winding_down_ = false;
  g_autofree char* name = gst_element_get_name(owner());
  name_ = name;
  const Backend backend = options_.request.session.backend;
  {
    const std::lock_guard lock(engine_mutex_);
    interrupted_ = false;
    idle_stats_ = {.backend = backend, .device = {.state = DeviceState::kWaiting}};
  }

  // Whether a missing Coral is an error depends on the mode, and sources tell reliably whether
  // they are live only once they send frames. All else is checked now.
  const bool must_ask_first = options_.mode == Mode::kAuto &&
                              (backend == Backend::kAuto || backend == Backend::kUsb) &&
                              check_without_device();
  if (!must_ask_first) install(make_engine(options_, kTrialFormat));
  reporter_.open(options_.report);  // last, so that a wrong setting does not cost the old file
}

/// The tiles' tracker takes each setting that it was not given from a tputrack further on.
void Infer::adopt_tracker_settings() {
  const ElementRef next = next_element(GST_BASE_TRANSFORM_SRC_PAD(owner()), "tputrack");
  if (!next) return;
  SettingList unset = tracker_settings(options_.regions.tracker);
  std::erase_if(unset, [&](const Setting& one) { return properties().was_given(one.name); });
  element_of(next.get()).properties().store_in(unset);
}

/// Checks the settings against the model, as the engine will. True if it would look for a Coral.
bool Infer::check_without_device() {
  const store::FoundModel found = store::find_model(options_.request);
  options_.analyzer.fallback_labels_file = found.labels_file;
  const vision::Analyzer analyzer(*found.model, options_.analyzer);
  analyzer.make_scaler(kTrialFormat, false);
  vision::make_survey(analyzer, false, options_.regions);
  analyzer.parse_classes(options_.tuning.classes);
  if (!found.model->compiled()) return false;
  // The engine would say these too, but it may be long in coming.
  for (const std::string& text : analyzer.interpretation().warnings) warnings().add_once(text);
  if (analyzer.interpretation().gives_picture) warnings().add_once(kFilterWarning);
  return true;
}

/// Any thread may call it.
std::unique_ptr<Engine> Infer::make_engine(InferProperties options,
                                           const vision::FrameFormat& format) {
  SessionOptions& session = options.request.session;
  session.wait_for_device = options.mode == Mode::kLive && session.backend != Backend::kSim;
  if (options.mode != Mode::kBlocking && options.regions.splits_frames())
    session.slots = vision::kSlotsForRegions;
  store::OpenModel opened = store::open_model(options.request);
  options.analyzer.fallback_labels_file = opened.labels_file;
  const auto on_report = [this](const vision::Report& report, Slot&) { reporter_.report(report); };
  auto engine = std::make_unique<Engine>(
      std::move(opened.session),
      vision::EngineOptions{options.analyzer, session.on_warning, on_report, options.regions},
      options.tuning);
  engine->set_format(format);
  const vision::Interpretation& model = engine->analyzer().interpretation();
  GST_INFO_OBJECT(owner(), "%s on %s%s. Input: %s. Output: %s. Labels: %s.", model.family.c_str(),
                  std::string(to_string(engine->stats().backend)).c_str(),
                  session.backend == Backend::kSim ? " (a simulated Coral)" : "",
                  model.input.c_str(), model.output.c_str(), model.labels.c_str());
  if (model.gives_picture) warnings().add(kFilterWarning);
  return engine;
}

/// Returns the one that it replaces.
std::unique_ptr<Engine> Infer::install(std::unique_ptr<Engine> engine) {
  const std::lock_guard lock(engine_mutex_);
  if (interrupted_) engine->interrupt();
  return std::exchange(engine_, std::move(engine));
}

void Infer::stop() {
  swap_.reset();
  std::unique_ptr<Engine> engine;
  {
    const std::lock_guard lock(engine_mutex_);
    if (engine_) idle_stats_ = engine_->stats();
    engine = std::move(engine_);
  }
  engine.reset();  // unlocked: a bus handler on the thread that it joins may be reading `stats`
  reporter_.close();
}

void Infer::settle_mode() {
  if (options_.mode == Mode::kAuto)
    options_.mode = upstream_is_live() ? Mode::kLive : Mode::kBlocking;
  if (!engine_) install(make_engine(options_, kTrialFormat));
  engine_->expect_frame_period(frame_period(input()));
  if (options_.mode == Mode::kLive) {
    reporter_.go_live();
    engine_->go_live();
  }
  settled_ = true;
}

void Infer::follow_properties() {
  if (properties().take_changed()) {
    const auto changed = properties().read<InferProperties>();
    options_.tuning = changed.tuning;
    options_.overlay = changed.overlay;
    options_.drawing = changed.drawing;
    drawing_given_ =
        properties().was_given("overlay") ||
        std::ranges::any_of(overlay_settings(options_.drawing), [&](const Setting& setting) {
          return properties().was_given(setting.name);
        });
    must_tune_ = true;
  }
  // The new classes may be the new model's, so they wait for it.
  if (!must_tune_ || !follow_model()) return;
  engine_->tune(options_.tuning);
  must_tune_ = false;
}

/// The device and the regions stay as they were at the start.
ModelSwap::Loader Infer::plan_swap() {
  InferProperties next = options_, asked = properties().read<InferProperties>();
  next.request.model = std::move(asked.request.model);
  next.request.segments = std::move(asked.request.segments);
  next.analyzer = std::move(asked.analyzer);
  next.tuning = std::move(asked.tuning);
  return [this, next, format = frame_format(input())] { return make_engine(next, format); };
}

/// True once the engine runs the model that the properties ask for.
bool Infer::follow_model() {
  if (swap_->is_settled()) return true;
  const bool live = options_.mode == Mode::kLive;
  if (!swap_->is_loading()) swap_->begin([this] { return plan_swap(); }, live);
  if (!swap_->is_ready()) return false;
  // Results must come in order, so the old engine first finishes what it has begun.
  winding_down_ = !engine_->is_idle();
  if (winding_down_) return false;
  if (std::unique_ptr<Engine> next = swap_->finish()) {
    next->continue_from(*engine_);
    if (live) next->go_live();
    swap_->retire(install(std::move(next)));
  }
  return swap_->is_settled();
}

/// Unless the user has said how this element should draw, a tpuoverlay further on does it alone.
bool Infer::draws() const {
  return options_.overlay &&
         (drawing_given_ || !next_element(GST_BASE_TRANSFORM_SRC_PAD(owner()), "tpuoverlay"));
}

bool Infer::shows_results() const {
  return draws_ && options_.drawing.style != vision::Style::kNone &&
         engine_->analyzer().interpretation().task != vision::Task::kRaw;
}

/// Tiles need a tracker, and one will do for a tputrack too that gets these results and no others.
vision::Tracker* Infer::shared_tracker(GstBuffer* buffer) const {
  if (draws_ || !options_.regions.splits_frames() ||
      gst_buffer_get_custom_meta(buffer, kResultMetaName))
    return nullptr;
  const Neighbour next = neighbour_of(GST_BASE_TRANSFORM_SRC_PAD(owner()));
  if (!next.element || next.factory() != "tputrack") return nullptr;
  return borrow_tracker(next.element.get(), name_, options_.regions.tracker);
}

void Infer::submit(GstBuffer* buffer, vision::Aids aids) {
  std::optional<MappedFrame> scan;
  if (GstSample* sample = options_.regions.splits_frames() ? scan_of(buffer) : nullptr) {
    if (GstCaps* caps = gst_sample_get_caps(sample); caps != scan_caps_.get()) {
      scan_caps_.reset(gst_caps_ref(caps));
      gst_video_info_from_caps(&scan_format_, caps);
    }
    aids.scan = &scan.emplace(scan_format_, gst_sample_get_buffer(sample), GST_MAP_READ).frame();
  }
  aids.skipped = skipped_of(buffer);
  engine_->submit(MappedFrame(input(), buffer, GST_MAP_READ).frame(), pts_of(buffer), aids);
}

/// Returns what there is to draw, or null.
vision::ReportPtr Infer::infer_frame(GstBuffer* buffer) {
  if (engine_->frame_arrived() && !winding_down_)
    submit(buffer, {.tracker = shared_tracker(buffer)});
  const vision::Carried carried = engine_->carry();
  if (!carried.report) return nullptr;
  attach(buffer, input(),
         {.source = name_,
          .report = carried.report,
          .superseded = carried.superseded,
          .fresh = carried.fresh,
          .with_json = reporter_.with_json(),
          .with_regions = reporter_.with_regions(),
          .in_view = carried.in_view,
          .motion = carried.motion,
          .drawn = shows_results()});
  return carried.in_view ? carried.in_view : carried.report;
}

/// The same for roi-list. The objects stay the earlier element's, and gain their classes.
vision::ReportPtr Infer::classify_objects(GstBuffer* buffer) {
  engine_->frame_arrived();
  std::vector<Attachment> all = attachments_of(buffer);
  auto found = std::find_if(all.rbegin(), all.rend(),
                            [](const Attachment& one) { return has_objects(*one.report); });
  const bool bare = found == all.rend();
  if (bare) {
    vision::Result regions = read_regions(buffer, input());
    if (regions.objects.empty()) return nullptr;
    all.push_back({.source = name_,
                   .report = std::make_shared<const vision::Report>(std::move(regions)),
                   .with_json = reporter_.with_json(),
                   .with_regions = reporter_.with_regions()});
    found = all.rbegin();
  }
  if (winding_down_) return found->report;
  submit(buffer, {.earlier = found->report.get()});
  if (const vision::ReportPtr classified = engine_->carry().in_view) {
    found->report = classified;
    found->drawn |= shows_results();
    detach_all(buffer);
    if (bare) remove_regions(buffer);
    for (const Attachment& one : all) attach(buffer, input(), one);
  }
  return found->report;
}

void Infer::process(GstBuffer* buffer) {
  if (!settled_) settle_mode();
  follow_properties();
  engine_->set_format(frame_format(input()));
  warn_if_drawn_on(buffer, "this model sees its boxes and labels");
  draws_ = draws();
  const bool on_objects = options_.regions.kind == vision::InferenceRegion::kRoiList;
  const vision::ReportPtr report = on_objects ? classify_objects(buffer) : infer_frame(buffer);
  if (!draws_) return;
  drop_scan(buffer);
  if (!report) return;
  const vision::Time began = vision::Clock::now();
  painter_.paint(input(), buffer, std::array<const vision::Result*, 1>{report.get()},
                 options_.drawing);
  engine_->count_drawing(vision::Clock::now() - began);
}

void Infer::drain() {
  if (engine_) engine_->drain();
}

void Infer::interrupt() {
  const std::lock_guard lock(engine_mutex_);
  interrupted_ = true;
  if (engine_) engine_->interrupt();
}

void Infer::reset() {
  if (engine_) engine_->reset();
  const std::lock_guard lock(engine_mutex_);
  interrupted_ = false;
}

GstStructure* Infer::stats() const {
  const std::lock_guard lock(engine_mutex_);
  return stats_structure(engine_ ? engine_->stats() : idle_stats_);
}

}  // namespace

const ElementType kInferElement = {
    .name = "tpuinfer",
    .type_name = "GstTpuInfer",
    .long_name = "Coral Edge TPU inference",
    .classification = "Filter/Analyzer/Video",
    .description =
        "Runs a .tflite model on video, on a Coral USB Accelerator or the CPU, and draws what it "
        "finds. Results also travel as 'tpuinfer-result' messages, region-of-interest meta and "
        "TpuResultMeta. Try: gst-launch-1.0 v4l2src ! tpuinfer ! videoconvert ! autovideosink",
    .properties = infer_properties,
    .parent = gst_base_transform_get_type,
    .init_class = InPlaceElement::init_class,
    .make = make_element<Infer>};

}  // namespace tpu::gst
