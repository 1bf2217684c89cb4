#include "app/drone-feed/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <span>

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
  const char* help;
};

constexpr Flag kOptions[] = {
    {"--source", "source.location", "SOURCE",
     "camera (default), /dev/videoN, a URL, a file, which loops, or demo, a rendered flight"},
    {"--model", "inference.model", "MODEL",
     "A .tflite file or a catalogue name (default: the installed detector)"},
    {"--backend", "inference.backend", nullptr,
     "Where the model runs; sim is a simulated Coral (default auto)"},
    {"--labels-file", "inference.labels_file", "FILE", "The names of the model's classes"},
    {"--threshold", "inference.threshold", "0..1", "The lowest score that is kept (default 0.5)"},
    {"--classes", "inference.classes", "LIST", "Names or numbers to keep, separated by commas"},
    {"--bitrate", "encoder.bitrate_kbps", "KBIT/S", "The rate of the H.264 stream (default 2500)"},
    {"--rtsp", "rtsp.listen", "HOST:PORT|off",
     "Serve here (default 127.0.0.1:8554; port 0 picks one)"},
    {"--udp", "udp.destination", "HOST:PORT", "Send RTP here, for QGroundControl or wfb-ng"},
    {"--record", "record.folder", "DIR", "Record segments here, with their results"},
    {"--results", "inference.results", "FILE", "Write the results as JSON Lines"},
    {"--mavlink", "mavlink.connect", "HOST:PORT",
     "Announce the stream to this MAVLink peer, over UDP"},
};

constexpr Flag kSwitches[] = {
    {"--display", "display.enabled", "true",
     "Show the picture in a window, or on HDMI or composite out"},
    {"--allow-anonymous", "rtsp.allow_anonymous", "true", "Serve beyond loopback with no password"},
    {"--no-track", "inference.track", "false", "Draw results as they come, with no tracking"},
    {"--no-status", "overlay.status_line", "false", "Leave the status line off the picture"},
};

constexpr const char* kFooter =
    "Flags override the file. SIGHUP reads it again, SIGUSR1 prints the counters, and SIGINT or\n"
    "SIGTERM stops. Exit status: 0, 1 for a failure, 2 for wrong usage.\n\n"
    "Example: drone-feed --source flight.mp4 --backend sim";

void add_override(SettingsOrigin& origin, const Flag& flag, const std::string& value) {
  if (std::string_view(flag.name) == "--rtsp") {
    origin.flags.emplace_back("rtsp.enabled", value == "off" ? "false" : "true");
    if (value == "off") return;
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

}  // namespace

void declare_flags(CLI::App& app, CommandLine& line) {
  app.name("drone-feed");
  app.description(
      "Runs a camera through a Coral Edge TPU and streams the annotated picture as H.264.");
  app.footer(kFooter);
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.set_version_flag("--version", "drone-feed " TPUINFER_VERSION);
  const auto set_file = [&line](const std::string& file) { line.origin.file = file; };
  app.add_option_function<std::string>("--config", set_file,
                                       "A TOML file, such as one of the board profiles")
      ->type_name("FILE");
  app.add_flag("--check", line.check, "Validate the settings, print the pipelines and exit");
  for (const Flag& flag : kOptions) {
    const auto take = [&](const std::string& value) { add_override(line.origin, flag, value); };
    app.add_option_function<std::string>(flag.name, take, flag.help)
        ->type_name(flag.value ? flag.value : join(find_key(flag.key)->rule.choices, "|"));
  }
  for (const Flag& flag : kSwitches) {
    const auto take = [&] { add_override(line.origin, flag, flag.value); };
    app.add_flag_callback(flag.name, take, flag.help);
  }
  app.add_option("--snapshot", line.snapshot, "Save one annotated frame, as PNG or (.jpg) JPEG")
      ->type_name("FILE");
  const auto take_duration = [&line](double seconds) { set_duration(line, seconds); };
  app.add_option_function<double>("--duration", take_duration,
                                  "Stop this long after the first picture")
      ->type_name("SECONDS");
}

std::string key_of_flag(const std::string& name) {
  for (const std::span<const Flag> flags : {std::span<const Flag>(kOptions), {kSwitches}}) {
    for (const Flag& flag : flags) {
      if (flag.name == name) return flag.key;
    }
  }
  return "";
}

CommandLine parse_command_line(int count, char** arguments) {
  CommandLine line;
  CLI::App app;
  declare_flags(app, line);
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& request) {
    line.exit_status = app.exit(request);
  } catch (const CLI::ParseError& error) {
    print_error(concat(error.what(), "\nRun drone-feed --help for the options."));
    line.exit_status = 2;
  }
  return line;
}

}  // namespace tpu::feed
