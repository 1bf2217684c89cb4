#include "app/drone-feed/base/crew.h"

namespace tpu::feed {

void Crew::hire(const Plan& plan) {
  facts_ = plan.facts;
  for (const auto& hook : plan.hooks) hooks_.push_back(hook());
  for (const PartPlan& part : plan.parts) members_.emplace_back(part, plan.mode);
  members_.sort([](const auto& a, const auto& b) { return a.plan().stage < b.plan().stage; });
  for (const Stage stage : {Stage::kAnnotator, Stage::kEncoder, Stage::kOutput}) start(stage);
}

void Crew::start(Stage stage) {
  for (Supervisor& member : members_) {
    if (member.plan().stage == stage) member.start();
  }
}

bool Crew::has_tried(Stage stage) const {
  return std::ranges::all_of(members_, [stage](const Supervisor& member) {
    return member.plan().stage != stage || member.has_tried();
  });
}

void Crew::announce(Stage last) {
  for (Supervisor& member : members_) {
    if (member.plan().stage <= last) member.announce();
  }
}

Facts Crew::facts() const {
  const std::lock_guard lock(mutex_);
  return facts_;
}

Status Crew::status() const {
  // The signal is not lost before it is looked for.
  Status status{.has_signal = !has_tried(Stage::kSource), .facts = facts()};
  for (const Supervisor& member : members_) member.describe(status);
  return status;
}

Crew::Owner Crew::owner_of(const std::string& key) const {
  for (const Supervisor& member : members_) {
    if (find_key(member.plan().keys, key))
      return member.is_up() ? Owner::kRunning : Owner::kFailing;
  }
  return Owner::kAbsent;
}

void Crew::revise(const Plan& plan, const Keys& changed) {
  for (Supervisor& member : members_) {
    Keys own = changed;
    std::erase_if(own, [&](const Key& key) { return !find_key(member.plan().keys, key.name); });
    const auto part = std::ranges::find(plan.parts, member.plan().tag, &PartPlan::tag);
    if (own.empty() || part == plan.parts.end()) continue;
    const bool can_adopt = std::ranges::all_of(own, &Key::live);
    member.revise(*part, can_adopt ? std::optional(plan.settings) : std::nullopt);
  }
  const std::lock_guard lock(mutex_);
  facts_ = plan.facts;
}

bool Crew::stop(Stage stage, Nanoseconds deadline) {
  for (Supervisor& member : members_) {
    if (member.plan().stage == stage) member.stop();
  }
  return std::ranges::all_of(members_, [&](Supervisor& member) {
    return member.plan().stage != stage || member.await_end(deadline);
  });
}

bool Crew::finish(Nanoseconds deadline) {
  stop(Stage::kSource, uptime());
  stop(Stage::kAnnotator, (uptime() + deadline) / 2);
  stop(Stage::kEncoder, (uptime() + deadline) / 2);
  stop(Stage::kOutput, deadline);
  bool ended = true;
  for (Supervisor& member : members_) {
    if (member.await_end(deadline)) continue;
    warn(member.plan().name, " did not stop in time; a disk, a device or a reader has stalled");
    ended = false;
  }
  return ended;
}

}  // namespace tpu::feed
