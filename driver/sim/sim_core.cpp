#include "driver/sim/sim_core.h"

#include <algorithm>
#include <utility>

namespace tpu::sim {
namespace {

using Kind = Hint::Kind;

/// No driver may count on what padding holds.
constexpr uint8_t kPadding = 0xA5;
constexpr int kEventQueue = 4;

std::vector<Bytes> buffers_for(const std::vector<Layer>& layers) {
  std::vector<Bytes> buffers;
  buffers.reserve(layers.size());
  for (const Layer& layer : layers) buffers.emplace_back(layer.padded_bytes, kPadding);
  return buffers;
}

}  // namespace

SimCore::SimCore(const std::vector<std::shared_ptr<Twin>>& twins) {
  for (const std::shared_ptr<Twin>& twin : twins) {
    const Executable& inference = twin->package().inference;
    models_.push_back({twin, buffers_for(inference.inputs), buffers_for(inference.outputs),
                       Bytes(inference.scratch_bytes)});
  }
  candidates_.reserve(2 * models_.size());
}

void SimCore::reset() {
  candidates_.clear();
  in_frame_ = false;
  events_ = 0;
  for (KnownModel& model : models_) model.cached = false;
}

void SimCore::begin_run() {
  step_ = done_ = 0;
  computed_ = output_made_ = false;
  for (KnownModel& model : models_) {
    const Package& package = model.twin->package();
    candidates_.insert(model.cached ? candidates_.begin() : candidates_.end(),
                       {&model, &package.inference});
    if (package.caching) candidates_.push_back({&model, &*package.caching});
  }
}

void SimCore::write(ByteView bytes, size_t packet_bytes) {
  if (!running())
    begin_run();
  else if (hint().reads())
    throw Violation("a write came before earlier output was read");
  if (in_frame_)
    take_payload(bytes, packet_bytes);
  else
    take_header(bytes);
}

void SimCore::take_header(ByteView bytes) {
  if (bytes.size() != sizeof(chip::FrameHeader))
    throw Violation("a header must be a transfer of its own");
  std::erase_if(candidates_, [&](const Run& run) {
    const std::vector<Hint>& hints = run.executable->hints;
    return step_ >= hints.size() || !hints[step_].writes() ||
           !std::ranges::equal(bytes, chip::frame_header(hints[step_]));
  });
  if (!running()) throw Violation("a frame's tag or length is not what any model's hints ask for");
  in_frame_ = true;
}

void SimCore::take_payload(ByteView bytes, size_t packet_bytes) {
  const size_t left = hint().size - done_;
  if (bytes.empty()) throw Violation("a write was a zero-length packet");
  if (bytes.size() > left) throw Violation("a payload is longer than its header says");
  if (bytes.size() < left && bytes.size() % packet_bytes != 0)
    throw Violation("a payload was cut inside a packet");
  std::erase_if(candidates_, [&](const Run& run) { return !accepts(run, bytes); });
  if (!running())
    throw Violation("instructions, parameters or scratch bytes are not what they should be");
  if ((done_ += bytes.size()) == hint().size) end_step();
}

bool SimCore::accepts(const Run& run, ByteView bytes) {
  const Hint& step = run.executable->hints[step_];
  if (step.kind == Kind::kInput) {
    std::ranges::copy(bytes, &run.model->inputs[step.index][step.offset + done_]);
    computed_ = false;
    return true;
  }
  const ByteView whole = step.kind == Kind::kScratchToChip
                             ? ByteView(run.model->scratch).subspan(step.offset)
                             : step.data;
  return std::equal(bytes.begin(), bytes.end(), &whole[done_]);
}

ByteView SimCore::output() {
  if (!has_output()) return {};
  KnownModel& model = *candidates_.front().model;
  if (model.twin->package().caching && !model.cached)
    throw Violation("a model ran without its parameters on the chip");
  const bool scratch = output_is_scratch();
  const auto bytes = std::span(scratch ? model.scratch : model.outputs[hint().index])
                         .subspan(hint().offset, hint().size);
  if (!scratch && !std::exchange(computed_, true)) model.twin->compute(model.inputs, model.outputs);
  // Scratch bytes differ from run to run, so that stale ones are caught when they come back.
  if (scratch && !std::exchange(output_made_, true))
    for (size_t at = 0; at < bytes.size(); ++at)
      bytes[at] = static_cast<uint8_t>(at + at / 251 + step_ + inferences_);
  return bytes.subspan(done_);
}

void SimCore::take_output(size_t bytes) {
  candidates_.resize(1);
  if ((done_ += bytes) == hint().size) end_step();
}

void SimCore::end_step() {
  done_ = 0;
  in_frame_ = output_made_ = false;
  const size_t steps = candidates_.front().executable->hints.size();
  for (++step_; step_ < steps && !hint().writes() && !hint().reads(); ++step_)
    if (hint().kind == Kind::kInterrupt && ++events_ > kEventQueue)
      throw Violation("events are not being read");
  if (step_ == steps) end_run();
}

void SimCore::end_run() {
  const Run run = candidates_.front();
  const uint64_t token = run.model->twin->package().token;
  for (KnownModel& model : models_)
    if (token == 0 || token != token_ || run.model->twin->overwrites(*model.twin))
      model.cached = false;
  token_ = token;
  if (run.caching()) run.model->cached = true;
  ++(run.caching() ? caching_runs_ : inferences_);
  candidates_.clear();
}

}  // namespace tpu::sim
