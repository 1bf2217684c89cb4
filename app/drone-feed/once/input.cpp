// What a single pass goes through.
#include "app/drone-feed/base/files.h"
#include "app/drone-feed/commands.h"
#include "app/drone-feed/once/reel.h"
#include "app/drone-feed/outputs/segment_store.h"
#include "app/drone-feed/video/plans.h"
#include "app/drone-feed/video/timeline.h"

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

class VideoReel final : public Reel {
 public:
  VideoReel(SourceSettings source, Footage& footage)
      : source_(std::move(source)), footage_(footage) {}

  const VideoFile& file() const override { return file_; }
  Chain chain() const override { return plan_stream(source_, Payload::kUnknown).chain; }

  Frames::Timing place(std::optional<Nanoseconds> stamp, Nanoseconds interval) override {
    const Nanoseconds time = timeline_.place(stamp, interval);
    if (!start_) footage_.begin(start_.emplace(time), fs::path(source_.location).filename());
    return {time, time - *start_};
  }

 private:
  const SourceSettings source_;
  Footage& footage_;
  const VideoFile file_ = VideoFile::examine(source_.location);
  FileTimeline timeline_;
  std::optional<Nanoseconds> start_;
};

}  // namespace

std::unique_ptr<Reel> open_video(const Settings& settings, Program& program) {
  return std::make_unique<VideoReel>(settings.get<SourceSettings>(), program.footage);
}

void check_for_one_pass(const Settings& settings, const std::string& output) {
  const auto source = settings.get<SourceSettings>();
  // A pipe will not do, as the file is opened once for its contents, its pictures and its sound.
  if (source.kind() != SourceKind::kFile || source.is_session_description() ||
      fs::is_other(source.location)) {
    refuse("--once needs a video file as its --source, or a folder of recordings, and '",
           source.location, "' is not one. To keep a live source, use --record");
  }
  const std::string obstacle = plan_stream(source, Payload::kUnknown).obstacle;
  if (!obstacle.empty() && !fs::is_directory(source.location)) fail(ErrorCode::kNotFound, obstacle);
  std::vector<NamedFile> taken = {{"--source", source.location},
                                  {"--telemetry", settings.text("telemetry.file")}};
  for (const NamedFile& written :
       {NamedFile{"--output", output}, NamedFile{"--results", settings.text("inference.results")},
        NamedFile{"--snapshot", settings.text(".snapshot")}}) {
    if (matches(kSegmentPattern, written.path.filename()) && fs::exists(written.path)) {
      refuse(written.flag, ' ', written.path.string(),
             " would overwrite part of a recording; give it another name");
    }
    for (const NamedFile& other : taken) {
      if (!is_same_file(written.path, other.path)) continue;
      refuse(written.flag, ' ', written.path.string(), " would overwrite the file of ", other.flag,
             "; give it another name");
    }
    taken.push_back(written);
  }
}

}  // namespace tpu::feed
