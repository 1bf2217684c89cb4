#pragma once

#include <future>

#include "app/drone-feed/base/crew.h"
#include "app/drone-feed/config/config_file.h"

namespace tpu::feed {

/// Changes the settings of a running crew. A change that has to be read or checked may wait for a
/// disk, so such changes are made in turn, on a thread that lives only for them. Any thread may
/// ask.
class LiveSettings {
 public:
  using Planner = std::function<Plan(const Settings&)>;
  using Values = std::vector<std::pair<const Key*, std::string>>;

  LiveSettings(Crew& crew, Planner planner);

  /// Before the rest, with the settings that the crew was hired for.
  void begin(SettingsOrigin origin, Settings settings);
  /// The keys that can change while running, of the parts that there are, each with its value.
  Values values() const;
  /// `then` is done with it. The future has the Error for which neither was, if there is one.
  std::future<void> change(const Properties& values, const std::function<void()>& then);
  /// Reads the configuration again, and applies what can change while running.
  void reload();
  bool is_busy() const { return jobs_ > 0; }

 private:
  using Job = std::packaged_task<void()>;

  void queue(Job job);
  Settings current() const;
  void check(const Settings& settings, const Keys& changed) const;
  /// Gives the keys that took effect. Throws Error.
  std::vector<std::string> apply(const Settings& before, const Settings& wanted);

  Crew& crew_;
  const Planner planner_;
  SettingsOrigin origin_;
  mutable std::mutex mutex_;  // covers settings_
  Settings settings_;
  std::atomic<int> jobs_ = 0;
  std::unique_ptr<GThreadPool, void (*)(GThreadPool*)> worker_;
};

}  // namespace tpu::feed
