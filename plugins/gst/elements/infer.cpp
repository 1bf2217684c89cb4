// gst-launch-1.0 v4l2src ! tpuinfer ! videoconvert ! autovideosink
#include "plugins/gst/elements/elements.h"
#include "plugins/gst/elements/infer_properties.h"
#include "plugins/gst/elements/model_properties.h"
#include "plugins/gst/elements/painter.h"
#include "plugins/gst/glue/in_place_element.h"
#include "plugins/gst/glue/reporter.h"
#include "plugins/gst/meta/result_meta.h"

namespace tpu::gst {
namespace {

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
  void open_engine();
  void settle_mode();
  void follow_properties();

  Reporter reporter_{*this, "tpuinfer-result"};
  Painter painter_;
  EngineOptions options_;
  Mode mode_ = Mode::kAuto;
  bool settled_ = false, overlay_ = true;
  Attachment carried_;

  // The streaming thread takes this lock only to change what it covers.
  mutable std::mutex engine_mutex_;
  std::unique_ptr<Engine> engine_;
  EngineStats idle_stats_;  // what `stats` gives while there is no engine
};

void Infer::start() {
  options_ = {.request = model_request(*this),
              .analyzer = analyzer_options(properties()),
              .on_report = [this](const Report& report) { reporter_.report(report); }};
  mode_ = properties().choice<Mode>("mode");
  settled_ = false;
  g_autofree char* name = gst_element_get_name(owner());
  carried_ = {.source = name};
  const Backend backend = options_.request.session.backend;
  {
    const std::lock_guard lock(engine_mutex_);
    idle_stats_ = {.backend = backend, .device = {.state = DeviceState::kWaiting}};
  }

  // Whether a missing Coral is an error depends on the mode, and sources tell reliably whether
  // they are live only once they send frames. All else is checked now.
  const bool must_ask_first = mode_ == Mode::kAuto &&
                              (backend == Backend::kAuto || backend == Backend::kUsb) &&
                              check_without_device(options_, tuning_of(properties()));
  if (!must_ask_first) open_engine();
  reporter_.open();  // last, so that a wrong setting does not cost the old file
}

void Infer::open_engine() {
  SessionOptions& session = options_.request.session;
  session.wait_for_device = mode_ == Mode::kLive && session.backend != Backend::kSim;
  auto engine = std::make_unique<Engine>(options_, tuning_of(properties()));
  const vision::Interpretation& model = engine->interpretation();
  GST_INFO_OBJECT(owner(), "%s on %s%s. Input: %s. Output: %s. Labels: %s.", model.family.c_str(),
                  std::string(to_string(engine->stats().backend)).c_str(),
                  session.backend == Backend::kSim ? " (a simulated Coral)" : "",
                  model.input.c_str(), model.output.c_str(), model.labels.c_str());
  const std::lock_guard lock(engine_mutex_);
  engine_ = std::move(engine);
}

void Infer::stop() {
  std::unique_ptr<Engine> engine;
  {
    const std::lock_guard lock(engine_mutex_);
    if (engine_) idle_stats_ = engine_->stats();
    engine = std::move(engine_);
  }
  engine.reset();  // unlocked: a bus handler on the thread that it joins may be reading `stats`
  reporter_.close();
  carried_ = {};
}

void Infer::settle_mode() {
  if (mode_ == Mode::kAuto) mode_ = upstream_is_live() ? Mode::kLive : Mode::kBlocking;
  if (!engine_) open_engine();
  engine_->expect_frame_period(frame_period(input()));
  if (mode_ == Mode::kLive) engine_->go_live();
  settled_ = true;
}

void Infer::follow_properties() {
  if (!properties().take_changed()) return;
  engine_->tune(tuning_of(properties()));
  overlay_ = properties().flag("overlay");
}

void Infer::process(GstBuffer* buffer) {
  if (!settled_) settle_mode();
  follow_properties();
  engine_->set_format(frame_format(input()));
  if (engine_->frame_arrived())
    engine_->submit(MappedFrame(input(), buffer, GST_MAP_READ).frame(), pts_of(buffer));

  ReportPtr report = engine_->current();
  if (!report) return;
  carried_.fresh = report != carried_.report;
  carried_.report = std::move(report);
  attach(buffer, input(), carried_);
  if (!overlay_) return;
  const Time began = Clock::now();
  painter_.on(input(), buffer).draw(carried_.report->result);
  engine_->count_drawing(Clock::now() - began);
}

void Infer::drain() {
  if (engine_) engine_->drain();
}

void Infer::interrupt() {
  const std::lock_guard lock(engine_mutex_);
  if (engine_) engine_->interrupt();
}

void Infer::reset() {
  if (engine_) engine_->reset();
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
