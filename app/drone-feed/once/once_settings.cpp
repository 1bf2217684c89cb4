#include "app/drone-feed/once/once_settings.h"

#include <atomic>
#include <filesystem>

#include "app/common/computer.h"
#include "app/drone-feed/base/log.h"
#include "app/drone-feed/outputs/screen.h"
#include "app/drone-feed/video/plans.h"
#include "app/drone-feed/video/source.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

struct NamedFile {
  const char* flag;
  fs::path path;
};

bool is_same_file(const fs::path& one, const fs::path& other) {
  if (one.empty() || other.empty() || fs::is_other(one) || fs::is_other(other)) return false;
  if (fs::exists(one) && fs::exists(other)) return fs::equivalent(one, other);
  return fs::weakly_canonical(fs::absolute(one)) == fs::weakly_canonical(fs::absolute(other));
}

void refuse_overwriting(const Settings& settings) {
  std::vector<NamedFile> taken = {{"--source", settings.source.location},
                                  {"--telemetry", settings.telemetry.file}};
  for (const NamedFile& written :
       {NamedFile{"--output", settings.output}, NamedFile{"--results", settings.inference.results},
        NamedFile{"--snapshot", settings.snapshot}}) {
    for (const NamedFile& other : taken) {
      if (!is_same_file(written.path, other.path)) continue;
      fail(ErrorCode::kInvalidArgument, written.flag, ' ', written.path.string(),
           " would overwrite the file of ", other.flag, "; give it another name");
    }
    taken.push_back(written);
  }
}

/// The aircraft's configuration may name hardware that the machine at home lacks.
void do_without_missing_hardware(Settings& settings) {
  if (settings.encoder.kind == "v4l2" && !Machine::probe().has_element("v4l2h264enc")) {
    settings.encoder.kind = "auto";
  }
  DisplaySettings& display = settings.display;
  if (!display.enabled || display.sink != "kmssink") return;
  // A desktop keeps its screen to itself.
  display.enabled = !has_desktop() && find_screen();
  if (!display.enabled) warn("--once leaves the display out, as there is no screen for kmssink");
}

/// Files' own counts and lengths are often missing, so it decodes the first frames.
bool is_too_short_to_track(const SourceSettings& source) {
  // At the usual threshold, a sighting takes five views of an object that is being tracked.
  constexpr int kEnoughFrames = 6;
  Loop loop;
  std::atomic<int> frames = 0;
  const auto count = [&](const Frame& /*frame*/) {
    if (++frames == kEnoughFrames) loop.quit();
  };
  Pipeline trial("source", plan_stream(source, Payload::kUnknown).chain,
                 {count, [&](const std::string&) { loop.quit(); }, [&] { loop.quit(); }});
  trial.start();
  loop.run();
  return frames < kEnoughFrames;
}

}  // namespace

VideoFile examine_source(Settings& settings) {
  VideoFile file = VideoFile::examine(settings.source.location);
  settings.filmed_at = file.filmed_at;
  settings.is_still = settings.sightings.is_on() && is_too_short_to_track(settings.source);
  return file;
}

Settings settings_for_one_pass(Settings settings) {
  SourceSettings& source = settings.source;
  // A pipe will not do, as the file is opened once for its contents, its pictures and its sound.
  if (source.kind() != SourceKind::kFile || source.is_session_description() ||
      fs::is_other(source.location)) {
    fail(ErrorCode::kInvalidArgument, "--once needs a video file as its --source, and '",
         source.location, "' is not one. To keep a live source, use --record");
  }
  Source::check(settings);
  refuse_overwriting(settings);
  if (!settings.record.folder.empty()) {
    warn("--once records nothing to ", settings.record.folder, "; its video goes to --output");
  }
  if (settings.web.listen || !settings.publish_url.empty()) {
    warn("--once neither serves the page nor publishes, as its video is not live");
  }
  do_without_missing_hardware(settings);
  settings.web = {};
  settings.publish_url.clear();
  source.wait = false;
  source.queue_frames = std::max(source.queue_frames, 2);
  settings.record = {};
  settings.mavlink = {.system_id = settings.mavlink.system_id};  // which picks from a log
  settings.msp = {};
  return settings;
}

}  // namespace tpu::feed
