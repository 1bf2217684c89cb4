// The file that a single pass goes through.
#include "app/drone-feed/commands.h"
#include "app/drone-feed/video/plans.h"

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

}  // namespace

void check_for_one_pass(const Settings& settings, const std::string& output) {
  const auto source = settings.get<SourceSettings>();
  // A pipe will not do, as the file is opened once for its contents, its pictures and its sound.
  if (source.kind() != SourceKind::kFile || source.is_session_description() ||
      fs::is_other(source.location)) {
    refuse("--once needs a video file as its --source, and '", source.location,
           "' is not one. To keep a live source, use --record");
  }
  const std::string obstacle = plan_stream(source, Payload::kUnknown).obstacle;
  if (!obstacle.empty()) fail(ErrorCode::kNotFound, obstacle);
  std::vector<NamedFile> taken = {{"--source", source.location},
                                  {"--telemetry", settings.text("telemetry.file")}};
  for (const NamedFile& written :
       {NamedFile{"--output", output}, NamedFile{"--results", settings.text("inference.results")},
        NamedFile{"--snapshot", settings.text(".snapshot")}}) {
    for (const NamedFile& other : taken) {
      if (!is_same_file(written.path, other.path)) continue;
      refuse(written.flag, ' ', written.path.string(), " would overwrite the file of ", other.flag,
             "; give it another name");
    }
    taken.push_back(written);
  }
}

}  // namespace tpu::feed
