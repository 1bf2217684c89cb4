#include "driver/runtime/device.h"

#ifdef __linux__
#include <pthread.h>
#endif

#include <algorithm>
#include <iomanip>
#include <utility>

#include "driver/chip/boot.h"
#include "driver/chip/host_system.h"

namespace tpu::runtime {
namespace {

using namespace std::chrono_literals;

constexpr auto kSearchInterval = 200ms;
constexpr auto kTemperatureInterval = 1s;
/// A look is two control transfers, and so six interrupts on a Pi.
constexpr auto kAlarmInterval = 2s;
constexpr auto kOpenLimit = 30s;
/// Opening is tried this often before a caller who waits for it is told of a device's fault.
constexpr uint64_t kOpenAttempts = 3;
constexpr const char* kResetAdvice =
    kHostSystem == HostSystem::kWindows
        ? ". If it stays hung, plug it in again and run this program as Administrator, as Windows "
          "lets no one else reset its port"
        : "";

/// The device was not touched, so there is nothing to back off from.
bool is_unavailable(ErrorCode code) {
  return code == ErrorCode::kDeviceAbsent || code == ErrorCode::kDeviceBusy ||
         code == ErrorCode::kDeviceDenied;
}

}  // namespace

Device::Device(DeviceOptions options, std::shared_ptr<ClaimedPorts> ports,
               std::unique_ptr<usb::Connection> connection)
    : options_(std::move(options)),
      ports_(std::move(ports)),
      claimed_(std::move(connection)),
      chunks_(options_.settings.large_chunks, options_.tuning, options_.settings.clock),
      problem_(ErrorCode::kDeviceAbsent, "the Coral is not open yet") {
  stats_.state = DeviceState::kWaiting;
  if (claimed_) stats_.port = claimed_->info().port;
}

Device::~Device() {
  stop_.raise();
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    if (chip_) chip_->interrupt();
  }
  if (thread_.joinable()) thread_.join();
  ports_->move(stats_.port, "");
}

void Device::attach(Client& client, size_t jobs) {
  const std::scoped_lock lock(calls_mutex_, mutex_);
  queues_.emplace_back(ClientQueue{&client}).jobs.reserve(jobs);
  if (!thread_.joinable()) {
    thread_ = std::thread(&Device::work, this);
#ifdef __linux__
    pthread_setname_np(thread_.native_handle(), "coral");
#endif
  }
}

void Device::detach(Client& client) {
  std::unique_lock lock(mutex_);
  const auto queue = std::ranges::find(queues_, &client, &ClientQueue::client);
  queue->jobs.clear();
  if (served_ == &client) {
    abandon_ = true;
    if (chip_) chip_->interrupt();
    changed_.wait(lock, [&] { return served_ != &client; });
  }
  lock.unlock();
  const std::scoped_lock both(calls_mutex_, mutex_);
  queues_.erase(queue);
}

bool Device::submit(Client& client, Job& job) {
  const std::lock_guard lock(mutex_);
  job.time = {};
  if (!ready_) {
    job.error = problem_;
    return false;
  }
  job.error.reset();
  std::ranges::find(queues_, &client, &ClientQueue::client)->jobs.push_back(&job);
  if (std::exchange(idle_, false)) chip_->interrupt();
  return true;
}

void Device::await_open() {
  std::unique_lock lock(mutex_);
  const auto hopeless = [&] {
    return failed_opens_ >= (problem_.code() == ErrorCode::kDeviceFault ? kOpenAttempts : 1);
  };
  changed_.wait_for(lock, kOpenLimit, [&] { return ready_ || hopeless(); });
  if (!ready_) throw Error(problem_);
}

bool Device::await_recovery(Clock::duration limit) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, limit,
                           [&] { return ready_ || problem_.code() == ErrorCode::kFirmware; });
}

SessionStats Device::stats() const {
  const std::lock_guard lock(mutex_);
  SessionStats stats = stats_;
  if (!ready_) stats.problem = problem_.what();
  return stats;
}

void Device::work() {
  for (Clock::duration wait{}; !stop_.wait(wait);) {
    try {
      open();
      const bool stopped = serve();
      chip_->close();
      if (stopped) return;
      reopen_for_job();
      wait = {};
    } catch (const Error& error) {
      wait = handle_failure(error);
    } catch (const std::exception& error) {
      wait = handle_failure({ErrorCode::kDeviceFault, error.what()});
    }
  }
}

void Device::open() {
  std::unique_ptr<usb::Connection> connection = std::move(claimed_);
  if (!connection) connection = ports_->open(*options_.bus, options_.selector, stats_.port);
  const auto note_link = [&] {
    const usb::DeviceInfo info = connection->info();
    ports_->move(stats_.port, info.port);
    const std::lock_guard lock(mutex_);
    stats_.port = info.port;
    stats_.speed = info.speed;
  };
  note_link();
  // A Coral that was left running gets one chance without a port reset, which might remove it.
  reset_if_it_fails_ = !reset_if_it_fails_ && chip::was_left_running(*connection);
  if (!reset_if_it_fails_) {
    connection = chip::boot(
        *options_.bus, std::move(connection), [this] { return firmware(); }, stop_);
    note_link();
  }
  chip::Settings settings = options_.settings;
  settings.large_chunks = chunks_.choose_large_chunks(connection->info());
  using Start = chip::Chip::Start;
  auto chip =
      std::make_unique<chip::Chip>(std::move(connection), settings,
                                   reset_if_it_fails_ ? Start::kWithoutReset : Start::kAfterReset);
  cache_.chip_was_reset();
  alarms_due_ = Clock::now() + kAlarmInterval;
  temperature_due_ = {};

  const std::lock_guard lock(mutex_);
  chip_ = std::move(chip);
  stats_.recoveries = stats_.faults;
  stats_.state = DeviceState::kReady;
  stats_.large_chunks = settings.large_chunks;
  failed_opens_ = 0;
  ready_ = true;
  changed_.notify_all();
}

bool Device::serve() {
  while (true) {
    Job* job = nullptr;
    {
      const std::lock_guard lock(mutex_);
      if (stopping_) return true;
      job = take_job();
      idle_ = !job;
    }
    Clock::duration worked{};
    if (job) {
      if (!run(*job)) return false;
      worked = job->time;
      end_job(*job);
    } else {
      chip_->wait(kTemperatureInterval);
    }
    mind_alarms();
    if (options_.settings.read_temperature) mind_temperature(worked);
  }
}

bool Device::run(Job& job) {
  running_ = &job;
  cache_parameters(*job.program);
  const Clock::time_point start = Clock::now();
  infer(job);
  job.time = Clock::now() - start;
  reset_if_it_fails_ = false;
  if (chunks_.check_is_due()) {
    const Executable& executable = job.program->package->inference;
    const size_t first = hash_outputs(executable, job.buffers);
    infer(job);
    if (hash_outputs(executable, job.buffers) != first) {
      warn(chunks_.give_up("gave two different results for one input"));
      return false;
    }
  }
  if (backoff_.note_success()) warned_of_.reset();
  return true;
}

void Device::infer(Job& job) {
  SilenceLimit& limit = job.program->silence_limit;
  limit.after_run(chip_->run(job.program->package->inference, job.buffers,
                             {options_.patience, limit.before_run(options_.patience)}, abandon_));
}

void Device::cache_parameters(Program& program) {
  const ParameterCache::Need need = cache_.admit(program);
  if (need == ParameterCache::Need::kNothing) return;
  if (need != ParameterCache::Need::kLoad && !std::exchange(warned_of_reloads_, true)) {
    const bool split = need == ParameterCache::Need::kNextSegment;
    warn(concat("'", program.name, "' shares ", name(), " with ",
                split ? "another segment of its model" : "a model that it was not compiled with",
                ", so every switch sends its ", std::fixed, std::setprecision(1),
                program.package->cached_bytes() / 1e6, " MB of parameters again; ",
                split ? "give each segment a Coral, or use the model unsplit, which is much faster"
                      : "compile them in one edgetpu_compiler command, or add a Coral"));
  }
  chip_->run(*program.package->caching, {},
             {options_.patience, SilenceLimit::for_caching(options_.patience)}, abandon_);
  const std::lock_guard lock(mutex_);
  ++stats_.caching_runs;
}

void Device::mind_alarms() {
  if (const Clock::time_point now = Clock::now(); now >= alarms_due_) {
    alarms_due_ = now + kAlarmInterval;
    chip_->check_alarms();
  }
}

void Device::mind_temperature(Clock::duration worked) {
  if (const Clock::time_point now = Clock::now(); now >= temperature_due_) {
    temperature_due_ = now + kTemperatureInterval;
    const float celsius = chip_->celsius();
    rest_factor_ = rest_factor(celsius);
    if (rest_factor_ > 0 && !std::exchange(warned_of_heat_, true))
      warn(concat(name(), " is at ", static_cast<int>(celsius),
                  " C, so it gets less work until it cools; give it air, or lower the clock"));
    const std::lock_guard lock(mutex_);
    stats_.temperature_c = celsius;
  }
  if (rest_factor_ > 0)
    stop_.wait(std::chrono::duration_cast<Clock::duration>(worked * rest_factor_));
}

Clock::duration Device::handle_failure(const Error& error) {
  const ErrorCode code = error.code();
  if (chip_ && chip_->lost_output() && chunks_.follows_tuning())
    warn(chunks_.give_up("lost its output"));
  // This is still the fault that the restart was meant to cure.
  if (reset_if_it_fails_ && running_ && code == ErrorCode::kDeviceFault) {
    reopen_for_job();
    return {};
  }
  const Error problem =
      code != ErrorCode::kDeviceFault
          ? error
          : Error(code, concat(name(), " failed: ", error.what(),
                               "; check its power (up to 900 mA) and its cable, or lower the clock",
                               kResetAdvice));
  drop_chip(problem);  // first, as no transfer may outlive its job
  if (code != ErrorCode::kCancelled) warn_of_outage(problem);
  fail_jobs(problem);
  if (code == ErrorCode::kCancelled) return {};
  return is_unavailable(code) ? kSearchInterval : backoff_.after_failure();
}

void Device::reopen_for_job() {
  std::unique_lock lock(mutex_);
  std::unique_ptr<chip::Chip> old = std::move(chip_);
  lock.unlock();
  old.reset();  // first, as no transfer may outlive its job
  lock.lock();
  if (!abandon_.exchange(false)) {
    std::vector<Job*>& jobs = std::ranges::find(queues_, served_, &ClientQueue::client)->jobs;
    jobs.insert(jobs.begin(), running_);
  }
  running_ = nullptr;
  served_ = nullptr;
  changed_.notify_all();
}

void Device::drop_chip(const Error& problem) {
  const bool cancelled = problem.code() == ErrorCode::kCancelled;
  std::unique_ptr<chip::Chip> failed;
  {
    const std::lock_guard lock(mutex_);
    failed = std::move(chip_);
    ready_ = idle_ = false;
    problem_ = problem;
    stats_.temperature_c.reset();
    if (stats_.state == DeviceState::kReady) stats_.state = DeviceState::kRecovering;
    stats_.faults += failed && !cancelled;
    failed_opens_ += !failed;
    changed_.notify_all();
  }
  // Large chunks that have stopped coming need a port reset, which a closed Coral safely gets.
  if (failed && (cancelled || (failed->lost_output() && stats_.large_chunks))) failed->close();
}

void Device::fail_jobs(const Error& problem) {
  const auto next = [this] {
    const std::lock_guard lock(mutex_);
    return take_job();
  };
  for (Job* job = running_ ? running_ : next(); job; job = next()) {
    job->error = problem;
    end_job(*job);
  }
}

Job* Device::take_job() {
  const auto queue =
      std::ranges::find_if(queues_, [](const ClientQueue& one) { return !one.jobs.empty(); });
  if (queue == queues_.end()) return nullptr;
  Job* job = queue->jobs.front();
  queue->jobs.erase(queue->jobs.begin());
  served_ = queue->client;
  queues_.splice(queues_.end(), queues_, queue);
  return job;
}

void Device::end_job(Job& job) {
  running_ = nullptr;
  served_->job_ended(job);
  const std::lock_guard lock(mutex_);
  served_ = nullptr;
  if (abandon_.exchange(false)) changed_.notify_all();
}

void Device::warn(const std::string& message) {
  const std::lock_guard lock(calls_mutex_);
  if (served_)
    served_->warn(message);
  else if (!queues_.empty())
    queues_.front().client->warn(message);
}

// One outage gets one warning, and another only for something that the user must put right.
void Device::warn_of_outage(const Error& problem) {
  const ErrorCode code = problem.code();
  const bool needs_user = code != ErrorCode::kDeviceFault && code != ErrorCode::kDeviceAbsent;
  if (warned_of_ && (!needs_user || warned_of_ == code)) return;
  warned_of_ = code;
  const std::lock_guard lock(calls_mutex_);
  for (const ClientQueue& queue : queues_) queue.client->outage_began(problem);
}

ByteView Device::firmware() {
  // Kept, so that a recovery in flight does not depend on the SD card.
  if (firmware_.empty()) {
    const std::lock_guard lock(calls_mutex_);
    if (queues_.empty()) fail(ErrorCode::kCancelled, "stopped");
    firmware_ = queues_.front().client->firmware();
  }
  return firmware_;
}

std::string Device::name() const {
  return options_.bus->simulated() ? "the simulated Coral" : "the Coral at usb:" + stats_.port;
}

}  // namespace tpu::runtime
