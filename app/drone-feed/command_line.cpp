#include "app/drone-feed/command_line.h"

#include <iostream>
#include <map>

#include "app/common/command_line.h"
#include "app/drone-feed/base/log.h"
#include "app/drone-feed/config/keys.h"

namespace tpu::feed {
namespace {

/// What a timer of 32 bits of milliseconds can count.
constexpr int kLongestSeconds = 4'000'000;

struct Flag {
  const char* name;
  const char* key;
  /// What the help calls it, or null to list the key's choices. For a switch, what the key is set
  /// to.
  const char* value;
  const char* help;  // null: the key's own
};

constexpr Flag kOptions[] = {
    {"--source", "source.location", "SOURCE",
     "camera, /dev/videoN, a URL, a file, which loops, or demo, a rendered flight"},
    {"--model", "inference.model", "MODEL"},
    {"--backend", "inference.backend"},
    {"--labels-file", "inference.labels_file", "FILE"},
    {"--threshold", "inference.threshold", "0..1"},
    {"--classes", "inference.classes", "LIST"},
    {"--tiles", "inference.tiles", "off|auto|COLUMNSxROWS"},
    {"--style", "overlay.style"},
    {"--bitrate", "encoder.bitrate_kbps", "KBIT/S", "The rate of the H.264 stream"},
    {"--rtsp", "rtsp.listen", "HOST:PORT|off",
     "Serve here (default 127.0.0.1:8554; port 0 picks one)"},
    {"--web", "web.listen", "HOST:PORT|off",
     "Serve a page here, with the video, sightings and controls"},
    {"--publish", "publish.url", "URL"},
    {"--udp", "udp.destination", "HOST:PORT", "Send RTP here, for QGroundControl or wfb-ng"},
    {"--record", "record.folder", "DIR", "Record segments here, with their results"},
    {"--sightings", "sightings.folder", "DIR",
     "Keep what is seen here, with map files and a report"},
    {"--results", "inference.results", "FILE",
     "Write the results as JSON Lines; - is standard output"},
    {"--mavlink", "mavlink.connect", "HOST:PORT",
     "Announce the stream to this MAVLink peer over UDP, and take telemetry from it"},
    {"--telemetry", "telemetry.file", "FILE"},
};

constexpr Flag kSwitches[] = {
    {"--display", "display.enabled", "true",
     "Show the picture in a window, or on HDMI or composite out"},
    {"--allow-anonymous", "rtsp.allow_anonymous", "true", "Serve beyond loopback with no password"},
    {"--no-track", "inference.track", "false", "Draw results as they come, with no tracking"},
    {"--inset", "overlay.inset", "true", "Magnify the most notable small object in a corner"},
    {"--no-status", "overlay.status_line", "false", "Leave the status line off the picture"},
};

constexpr const char* kFooter = R"(Flags override the file, whose keys --list-keys describes.

Signals:
  SIGINT, SIGTERM  Close the recording and stop
  SIGHUP           Read the file again, and apply what can change with no gap in the video
  SIGUSR1          Print the counts of frames, inferences, faults and viewers

Files:
  /etc/tpuinfer/drone-feed.toml  The service's configuration
  /usr/share/tpuinfer/profiles   Configurations to start from, one for each board
  /var/lib/drone-feed            Where the service may write its recordings
  /usr/share/doc/tpuinfer        The full manual

Exit status:
  0, or 1 for a failure or a mistake in the file, or 2 for wrong usage.
  With --once, 130 or 143 if SIGINT or SIGTERM cut the run short.

Examples:
  $ drone-feed --source demo
  $ drone-feed --source demo --web 127.0.0.1:8080 --sightings seen
  $ drone-feed --source flight.mp4 --backend sim
  $ drone-feed --source flight.mp4 --once --output annotated.mp4
  $ drone-feed --classes person --record clips --udp 127.0.0.1:5602)";

constexpr const char* kAboutKeys =
    "The configuration file is TOML, and begins with \"version = 1\". Every other key is "
    "optional.\n"
    "Text goes in quotes, and relative paths start at the file's folder.\n"
    "\"drone-feed --config FILE --check\" reports each mistake with its line.\n";

void print_keys() {
  std::cout << kAboutKeys;
  std::map<std::string, std::string> sections;
  for (const Key& key : all_keys()) {
    sections[key.section()] +=
        concat("  ", key.leaf(), "  ", key.help,
               key.unset.empty() ? "" : " (default: " + key.unset + ")", "\n");
  }
  for (const auto& [section, keys] : sections)
    std::cout << "\nUnder [" << section << "]:\n" << keys;
}

void add_override(SettingsOrigin& origin, const Flag& flag, const std::string& value) {
  if (std::string_view(flag.name) == "--rtsp") {
    origin.flags.emplace_back("rtsp.enabled", value == "off" ? "false" : "true");
    if (value == "off") return;
  }
  if (std::string_view(flag.name) == "--allow-anonymous") {
    origin.flags.emplace_back("web.allow_anonymous", value);
  }
  try {
    Settings trial;
    set_key(trial, flag.key, value);
  } catch (const Error& error) {
    throw CLI::ValidationError(flag.name, error.what());
  }
  origin.flags.emplace_back(flag.key, value);
}

void set_duration(CommandLine& line, double seconds) {
  if (!(seconds > 0 && seconds <= kLongestSeconds)) {
    throw CLI::ValidationError(
        "--duration", concat("it must be above 0 and at most ", kLongestSeconds, " seconds"));
  }
  line.duration_seconds = seconds;
}

void declare_flags(CLI::App& app, CommandLine& line) {
  app.name("drone-feed");
  app.description(
      "Runs a camera through a Coral Edge TPU and streams the annotated picture as H.264.");
  app.footer(kFooter)->formatter(std::make_shared<HelpFormat>());
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.set_version_flag("--version", "drone-feed " TPUINFER_VERSION);
  const auto set_file = [&line](const std::string& file) { line.origin.file = file; };
  app.add_option_function<std::string>("--config", set_file,
                                       "A TOML file, such as one of the board profiles")
      ->type_name("FILE");
  app.add_flag("--check", line.check, "Validate the settings, print the pipelines and exit");
  app.add_flag("--list-keys")->description("Describe the configuration file's keys and exit");
  for (const Flag& flag : kOptions) {
    const auto take = [&](const std::string& value) { add_override(line.origin, flag, value); };
    const Key& key = *find_key(flag.key);
    app.add_option_function<std::string>(flag.name, take, flag.help ? flag.help : key.help)
        ->type_name(flag.value ? flag.value : join(key.rule.choices, "|"))
        ->default_str(key.unset);
  }
  for (const Flag& flag : kSwitches) {
    const auto take = [&] { add_override(line.origin, flag, flag.value); };
    app.add_flag_callback(flag.name, take, flag.help);
  }
  CLI::Option* once = app.add_flag("--once", line.once,
                                   "Go through a file once, every frame, and count what it shows");
  app.add_option("--output", line.output, "With --once: write the annotated video, as MP4")
      ->type_name("FILE")
      ->needs(once);
  app.add_option("--snapshot", line.snapshot, "Save one annotated frame, as PNG or (.jpg) JPEG")
      ->type_name("FILE");
  const auto take_duration = [&line](double seconds) { set_duration(line, seconds); };
  app.add_option_function<double>(
         "--duration", take_duration,
         "Stop this long after the first picture; with --once, in the video's own time")
      ->type_name("SECONDS");
}

}  // namespace

CommandLine parse_command_line(int count, char** arguments) {
  CommandLine line;
  CLI::App app;
  declare_flags(app, line);
  try {
    app.parse(count, arguments);
    if (app.count("--list-keys")) {
      print_keys();
      line.exit_status = 0;
    }
  } catch (const CLI::Success& request) {
    line.exit_status = app.exit(request);
  } catch (const CLI::ParseError& error) {
    print_error(error.what());
    print_error("run drone-feed --help for the options");
    line.exit_status = kWrongUsage;
  }
  return line;
}

}  // namespace tpu::feed
