#include "driver/runtime/session_core.h"

#include <algorithm>
#include <utility>

#include "driver/model/segments.h"
#include "driver/runtime/from_options.h"
#include "tpuinfer/limits.h"

namespace tpu::runtime {
namespace {

using Phase = SlotState::Phase;

constexpr int kMaxSlots = 64;

RunPlan plan_for(const Target& target) {
  try {
    return {target.model->graph(), target.options.kernels};
  } catch (const Error& error) {
    fail(error.code(), "cannot run model '", target.model->name(), "': ", error.what());
  }
}

}  // namespace

SessionCore::Attachment::Attachment(std::unique_ptr<DeviceLease> lease, Client& client, size_t jobs)
    : lease_(std::move(lease)), client_(client) {
  device().attach(client, jobs);
}

SessionCore::SessionCore(Target target)
    : target_(std::move(target)),
      plan_(plan_for(target_)),
      reader_(plan_),
      warns_of_outages_(target_.options.wait_for_device) {
  const bool is_split = !target_.model->segments().empty();
  for (const Stage& stage : plan_.stages()) {
    const Package& package = *stage.op->package;
    const Model& file = segment_with(target_.model, *stage.op);
    programs_.push_back(
        {&package, file.name(), std::make_unique<CacheClaim>(package, &file, is_split)});
  }
  make_slots();
  open_devices();
}

void SessionCore::make_slots() {
  const int count = target_.options.slots;
  if (count < 1 || count > kMaxSlots)
    fail(ErrorCode::kInvalidArgument, "a session has 1 to ", kMaxSlots, " slots, not ", count);
  if (plan_.slot_bytes() > limits::kWorkingBytes / count)
    fail(ErrorCode::kUnsupported, "the transfer buffers of '", target_.model->name(),
         "' are past the limit of ", limits::kWorkingBytes, " bytes");
  slots_.resize(count);
  submitted_.reserve(count);
  for (size_t index = 0; index < slots_.size(); ++index) {
    SlotState& slot = slots_[index];
    slot.index = index;
    slot.memory.resize(plan_.slot_bytes());
    for (const Stage& stage : plan_.stages()) {
      Job job{.program = &programs_[slot.jobs.size()], .slot = index};
      for (const Place& place : stage.inputs) job.buffers.inputs.push_back(place.in(slot.memory));
      for (const Place& place : stage.outputs) job.buffers.outputs.push_back(place.in(slot.memory));
      job.buffers.scratch = stage.scratch.in(slot.memory);
      slot.jobs.push_back(std::move(job));
    }
  }
}

void SessionCore::open_devices() {
  const SessionOptions& given = target_.options;
  DeviceOptions options = device_options(given);
  const Model* previous = nullptr;
  for (const Stage& stage : plan_.stages()) {
    const Model* segment = &segment_with(target_.model, *stage.op);
    devices_.push_back(segment == previous ? devices_.back() : &attach(options));
    previous = segment;
    options.selector = {};  // each further segment takes a free Coral, if there is one
  }
  if (given.wait_for_device) return;
  for (const Attachment& attachment : attachments_) attachment.device().await_open();
  warns_of_outages_ = true;
}

Device& SessionCore::attach(const DeviceOptions& options) {
  auto lease = std::make_unique<DeviceLease>(options, target_.options.wait_for_device);
  Device& device = lease->device();
  if (std::ranges::find(devices_, &device) != devices_.end()) return device;
  if (const ClockRate clock = device.options().settings.clock; clock != options.settings.clock)
    warn(concat("the Coral is shared, and keeps the clock '", to_string(clock),
                "' that its first user chose"));
  attachments_.emplace_back(std::move(lease), static_cast<Client&>(*this), slots_.size());
  return device;
}

SlotState* SessionCore::try_acquire() {
  const std::lock_guard lock(mutex_);
  const auto slot = std::ranges::find(slots_, Phase::kFree, &SlotState::phase);
  if (slot == slots_.end()) return nullptr;
  slot->phase = Phase::kLent;
  slot->serial = 0;
  slot->error.reset();
  return &*slot;
}

void SessionCore::release(SlotState& slot) {
  const std::lock_guard lock(mutex_);
  slot.phase = Phase::kFree;
}

void SessionCore::submit(SlotState& slot) {
  const bool straight_to_chip = !plan_.stages().empty() && !plan_.stages().front().needs_host();
  {
    const std::lock_guard lock(mutex_);
    slot.phase = straight_to_chip ? Phase::kRunning : Phase::kNeedsHost;
    slot.stage = 0;
    slot.serial = ++serial_;
    slot.error.reset();
    slot.busy_time = {};
    submitted_.push_back(&slot);
    ++in_flight_;
  }
  if (straight_to_chip)
    dispatch(slot);
  else
    changed_.notify_all();
}

void SessionCore::dispatch(SlotState& slot) {
  Job& job = slot.jobs[slot.stage];
  if (!devices_[slot.stage]->submit(*this, job)) job_ended(job);
}

void SessionCore::job_ended(Job& job) {
  SlotState& slot = slots_[job.slot];
  slot.error = job.error;
  slot.busy_time += job.time;
  advance(slot, job.error || ++slot.stage == slot.jobs.size() ? Phase::kDone : Phase::kNeedsHost);
}

void SessionCore::advance(SlotState& slot, Phase phase) {
  {
    const std::lock_guard lock(mutex_);
    slot.phase = slot.phase == Phase::kAbandoned ? Phase::kFree : phase;
    if (slot.phase == Phase::kDone) {
      inferences_ += !slot.error;
      --in_flight_;
    }
  }
  changed_.notify_all();
}

SlotState* SessionCore::collect(std::chrono::milliseconds limit) {
  const Clock::time_point deadline = Clock::now() + std::min(limit, kLongestWait);
  std::unique_lock lock(mutex_);
  for (bool late = false; !std::exchange(interrupted_, false);) {
    const bool done = !submitted_.empty() && submitted_.front()->phase == Phase::kDone;
    const auto waiting = std::ranges::find(submitted_, Phase::kNeedsHost, &SlotState::phase);
    // Work that feeds a chip goes ahead of a finished slot, so that the link is not left idle.
    if (waiting != submitted_.end() && (!done || !devices_.empty())) {
      SlotState& slot = **waiting;
      slot.phase = Phase::kRunning;
      lock.unlock();
      do_host_work(slot);
      lock.lock();
    } else if (done) {
      SlotState* slot = submitted_.front();
      submitted_.erase(submitted_.begin());
      slot->phase = Phase::kLent;
      return slot;
    } else if (late) {
      break;
    } else {
      late = changed_.wait_until(lock, deadline) == std::cv_status::timeout;
    }
  }
  return nullptr;
}

void SessionCore::do_host_work(SlotState& slot) {
  const Clock::time_point start = Clock::now();
  if (devices_.empty())
    reader_.run_tail(slot.serial, slot.memory);
  else
    plan_.prepare(plan_.stages()[slot.stage], slot.memory);
  slot.busy_time += Clock::now() - start;
  if (devices_.empty())
    advance(slot, Phase::kDone);
  else
    dispatch(slot);
}

void SessionCore::interrupt() {
  const std::lock_guard lock(mutex_);
  interrupted_ = true;
  changed_.notify_all();
}

ByteView SessionCore::tensor(SlotState& slot, int index) {
  const Clock::time_point start = Clock::now();
  const ByteView bytes = reader_.tensor(index, slot.serial, slot.memory);
  slot.busy_time += Clock::now() - start;
  return bytes;
}

bool SessionCore::ready() const { return std::ranges::all_of(devices_, &Device::ready); }

bool SessionCore::await_recovery(std::chrono::milliseconds limit) {
  return std::ranges::all_of(
      devices_, [&](Device* device) { return device->ready() || device->await_recovery(limit); });
}

void SessionCore::abandon_submitted() {
  const std::lock_guard lock(mutex_);
  for (SlotState* slot : submitted_) {
    in_flight_ -= slot->phase != Phase::kDone;
    slot->phase = slot->phase == Phase::kRunning ? Phase::kAbandoned : Phase::kFree;
  }
  submitted_.clear();
}

bool SessionCore::has_submitted() const {
  const std::lock_guard lock(mutex_);
  return !submitted_.empty();
}

SessionStats SessionCore::stats() const {
  SessionStats all;
  for (const Attachment& attachment : attachments_) {
    const SessionStats one = attachment.device().stats();
    if (all.state == DeviceState::kNone || one.state != DeviceState::kReady) {
      all.state = one.state;
      all.problem = one.problem;
      all.speed = one.speed;
      all.large_chunks = one.large_chunks;
    }
    all.port += (all.port.empty() ? "" : ",") + one.port;
    all.caching_runs += one.caching_runs;
    all.faults += one.faults;
    all.recoveries += one.recoveries;
    all.temperature_c = std::max(all.temperature_c, one.temperature_c);
  }
  const std::lock_guard lock(mutex_);
  all.inferences = inferences_;
  return all;
}

void SessionCore::warn(const std::string& message) {
  if (target_.options.on_warning) target_.options.on_warning(message);
}

void SessionCore::outage_began(const Error& problem) {
  // A constructor that waits for the device throws the problem instead.
  if (warns_of_outages_) warn(outage_warning(problem));
}

Bytes SessionCore::firmware() { return firmware_from(target_.options); }

}  // namespace tpu::runtime
