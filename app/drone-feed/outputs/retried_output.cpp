#include "app/drone-feed/outputs/retried_output.h"

#include "app/drone-feed/base/log.h"

namespace tpu::feed {

using namespace std::chrono_literals;

RetriedOutput::RetriedOutput(std::string name, Takes takes, Planner planner)
    : name_(std::move(name)), takes_(takes), planner_(std::move(planner)) {
  tick();
}

void RetriedOutput::push(const Frame& frame) {
  const std::lock_guard lock(mutex_);
  if (inlet_) {
    inlet_->push(frame);
  } else if (pipeline_) {
    pipeline_->push(frame.share());
  }
}

void RetriedOutput::tick() {
  if (pipeline_ || uptime() < retry_at_) return;
  const Chain chain = planner_();
  if (chain.empty()) return;
  // A chain that cannot even be built never will be, so that error is not caught.
  auto pipeline = std::make_unique<Pipeline>(
      name_, chain,
      Pipeline::Handlers{.on_error = [this](const std::string& text) { on_failure(text); }});
  try {
    pipeline->start();
  } catch (const Error& error) {
    return on_failure(error.what());
  }
  const std::lock_guard lock(mutex_);
  pipeline_ = std::move(pipeline);
  if (takes_ == Takes::kEncoded) {
    inlet_.emplace(pipeline_->find("appsrc"), 500ms, EncodedInlet::Times::kKept);
  }
}

void RetriedOutput::on_failure(const std::string& reason) {
  warn("the ", name_, " failed: ", reason, ". Retrying");
  retry_at_ = uptime() + 3s;
  // Stopped after the lock is let go, so that no frame waits for it.
  std::unique_ptr<Pipeline> failed;
  const std::lock_guard lock(mutex_);
  inlet_.reset();
  failed = std::move(pipeline_);
}

}  // namespace tpu::feed
