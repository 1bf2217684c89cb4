#include "app/drone-feed/config/live_settings.h"

namespace tpu::feed {
namespace {

Settings with_keys(Settings settings, const Keys& keys, const Settings& from) {
  for (const Key& key : keys) {
    settings.given.erase(key.name);
    if (from.given.contains(key.name)) settings.given[key.name] = from.text(key.name);
  }
  return settings;
}

}  // namespace

LiveSettings::LiveSettings(Crew& crew, Planner planner)
    : crew_(crew),
      planner_(std::move(planner)),
      worker_(nullptr, [](GThreadPool* pool) { g_thread_pool_free(pool, FALSE, TRUE); }) {}

void LiveSettings::begin(SettingsOrigin origin, Settings settings) {
  origin_ = std::move(origin);
  settings_ = std::move(settings);
  const auto run = [](gpointer job, gpointer self) {
    (*std::unique_ptr<Job>(static_cast<Job*>(job)))();
    --static_cast<LiveSettings*>(self)->jobs_;
  };
  worker_.reset(g_thread_pool_new(run, this, 1, FALSE, nullptr));
}

void LiveSettings::queue(Job job) {
  ++jobs_;
  g_thread_pool_push(worker_.get(), new Job(std::move(job)), nullptr);
}

Settings LiveSettings::current() const {
  const std::lock_guard lock(mutex_);
  return settings_;
}

LiveSettings::Values LiveSettings::values() const {
  Properties known = current().given;
  known.merge(crew_.facts().defaults);
  Values values;
  for (const Key& key : origin_.keys) {
    if (!key.live || crew_.owner_of(key.name) == Crew::Owner::kAbsent) continue;
    values.emplace_back(&key, known.try_emplace(key.name, key.unset).first->second);
  }
  return values;
}

std::future<void> LiveSettings::change(const Properties& values,
                                       const std::function<void()>& then) {
  Job job([this, values, then] {
    const Settings before = current();
    Settings wanted = before;
    for (const auto& [key, value] : values) wanted.given[key] = value;
    for (const std::string& key : apply(before, wanted)) {
      say("Changed:   ", key, " is now '", values.at(key), "'");
    }
    then();
  });
  std::future<void> outcome = job.get_future();
  const auto is_checked = [this](const auto& value) {
    return find_key(origin_.keys, value.first)->needs_check;
  };
  std::ranges::any_of(values, is_checked) ? queue(std::move(job)) : job();
  return outcome;
}

void LiveSettings::reload() {
  if (origin_.file.empty()) return warn("SIGHUP does nothing without --config");
  queue(Job([this] {
    try {
      const Settings wanted = load_settings(origin_);
      const std::vector<std::string> applied = apply(current(), wanted);
      say("Reloaded ", origin_.file.string(), ": applied ",
          applied.empty() ? "nothing" : join(applied, ", "));
    } catch (const std::exception& error) {
      warn("keeping the settings that are in use: ", error.what());
    }
  }));
}

// Only the parts that a change concerns: a card that is out just now is no mistake in the file.
void LiveSettings::check(const Settings& settings, const Keys& changed) const {
  for (const PartPlan& part : planner_(settings).parts) {
    const auto concerns = [&](const Key& key) {
      return key.needs_check && find_key(part.keys, key.name);
    };
    if (part.check && std::ranges::any_of(changed, concerns)) part.check();
  }
}

std::vector<std::string> LiveSettings::apply(const Settings& before, const Settings& wanted) {
  Keys changed, applied;
  for (const Key& key : origin_.keys) {
    if (wanted.given.contains(key.name) == before.given.contains(key.name) &&
        wanted.text(key.name) == before.text(key.name)) {
      continue;
    }
    changed.push_back(key);
    if (key.live || (key.mends && crew_.owner_of(key.name) == Crew::Owner::kFailing))
      applied.push_back(key);
  }
  // The settings must suit a restart, and also the mixture that runs until then.
  check(wanted, changed);
  if (applied.size() < changed.size()) check(with_keys(before, applied, wanted), applied);
  std::vector<std::string> names;
  for (const Key& key : changed) {
    find_key(applied, key.name) ? names.push_back(key.name)
                                : warn(key.name, " takes effect only after a restart");
  }
  std::ranges::sort(names);
  const std::lock_guard lock(mutex_);
  settings_ = with_keys(settings_, applied, wanted);
  crew_.revise(planner_(settings_), applied);
  return names;
}

}  // namespace tpu::feed
