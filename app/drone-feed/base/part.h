// A part of drone-feed is something that can fail or stall. To add one, specialise plan_part() in a
// file of its own, and name it in program.cpp with what it is to be handed.
#pragma once

#include "app/drone-feed/base/inbox.h"
#include "app/drone-feed/base/settings.h"
#include "app/drone-feed/base/status.h"

namespace tpu::feed {

/// It lives on a thread and a loop of its own, so whatever it waits for holds up nothing else. It
/// fails by throwing, in its constructor or from anything that its loop guards. It is then
/// destroyed, reported, and made again.
class Part {
 public:
  virtual ~Part() = default;
  /// Before a clean end: lets what is queued through.
  virtual void finish() {}
  /// A part that has yet to reach its peer is not back from an earlier failure.
  virtual bool is_connected() const { return true; }
  /// Takes new values of its live keys. Unless it says that it has, it is made again with them.
  virtual bool adopt(const Settings& /*settings*/) { return false; }

  /// Other threads call these two, so they must not wait.
  virtual void describe(Status& /*status*/) const {}
  /// Tells the user where to find it, once pictures flow.
  virtual void announce() const {}
};

inline constexpr const char* kOnceIsNotLive =
    "--once neither serves the page nor publishes, as its video is not live";

/// Frames flow in this order, so it is also that in which the parts end.
enum class Stage { kSource, kAnnotator, kEncoder, kOutput };

/// A part that the settings ask for. Planning it opens nothing.
struct PartPlan {
  std::string tag;    // one word, for its thread and for --check
  std::string name;   // in messages, as in "the display"
  std::string alarm;  // on the status line, while it does not work
  Stage stage = Stage::kOutput;
  bool tries_at_end = false;  // once more, if it is failing when the program stops
  /// What --check prints. Each may be empty.
  Chain chain;
  std::string summary;
  /// If set, it throws Error for what would keep the part from opening, and changes nothing.
  std::function<void()> check;
  /// Called on the part's own thread, and again after each failure.
  std::function<std::unique_ptr<Part>()> open;
  Keys keys;  // that it owns, which Plan::add() fills in
};

/// What the settings ask for. Each planner adds to what those before it have made.
struct Plan {
  const Settings settings;
  Facts facts;
  const Mode mode = settings.mode();
  Keys keys, latest_keys;  // all that have been declared, and those of the last declaration
  std::vector<PartPlan> parts;
  /// What is so brief, and so sure not to fail, that it is done on the frames' own threads.
  std::vector<std::function<Subscription()>> hooks;

  /// A planner does this first, whatever the settings. It gives the first section's values.
  template <class First, class... Others>
  First declare() {
    latest_keys = keys_of<First, Others...>();
    keys.insert(keys.end(), latest_keys.begin(), latest_keys.end());
    return settings.get<First>();
  }
  void add(PartPlan part) { parts.emplace_back(std::move(part)).keys = latest_keys; }
};

/// Lets a word in quotes be a template's argument.
template <size_t kSize>
struct Word {
  constexpr Word(const char (&text)[kSize]) { std::copy_n(text, kSize, letters); }
  char letters[kSize];
};

/// Throws Error for settings that do not go together.
template <Word kName, class... Needs>
void plan_part(Plan& plan, Needs&... needs);

}  // namespace tpu::feed
