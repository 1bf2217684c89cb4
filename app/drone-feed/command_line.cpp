#include "app/drone-feed/command_line.h"

#include <CLI/CLI.hpp>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/config/keys.h"

namespace tpu::feed {
namespace {

struct Flag {
  const char* name;
  const char* key;
  const char* value;  // what it is called in the help; for a switch, what the key is set to
  const char* help;
};

constexpr Flag kOptions[] = {
    {"--source", "source.location", "SOURCE",
     "camera (default), /dev/videoN, a URL, a file, which loops, or demo, a rendered flight"},
    {"--model", "inference.model", "MODEL",
     "A .tflite file or a catalogue name (default: the installed detector)"},
    {"--backend", "inference.backend", "BACKEND",
     "auto (default), usb, cpu, or sim for a simulated Coral"},
    {"--labels-file", "inference.labels_file", "FILE", "The names of the model's classes"},
    {"--threshold", "inference.threshold", "0..1", "The lowest score that is kept (default 0.5)"},
    {"--classes", "inference.classes", "LIST", "Names or numbers to keep, separated by commas"},
    {"--bitrate", "encoder.bitrate_kbps", "KBIT/S", "Of the H.264 stream (default 2500)"},
    {"--rtsp", "rtsp.listen", "HOST:PORT",
     "Serve here (default 127.0.0.1:8554; port 0 picks one), or off"},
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

}  // namespace

CommandLine parse_command_line(int count, char** arguments) {
  CommandLine line;
  std::string config;
  CLI::App app("Runs a camera through a Coral Edge TPU and streams the annotated picture as H.264.",
               "drone-feed");
  app.footer(kFooter);
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.set_version_flag("--version", "drone-feed " TPUINFER_VERSION);
  app.add_option("--config", config, "A TOML file, such as one of the board profiles")
      ->type_name("FILE");
  app.add_flag("--check", line.check, "Validate the settings, print the pipelines and exit");
  for (const Flag& flag : kOptions) {
    const auto take = [&](const std::string& value) { add_override(line.origin, flag, value); };
    app.add_option_function<std::string>(flag.name, take, flag.help)->type_name(flag.value);
  }
  for (const Flag& flag : kSwitches) {
    app.add_flag_callback(
        flag.name, [&] { add_override(line.origin, flag, flag.value); }, flag.help);
  }
  app.add_option("--snapshot", line.snapshot, "Save one annotated frame, as PNG or (.jpg) JPEG")
      ->type_name("FILE");
  const CLI::Option* duration =
      app.add_option("--duration", line.duration_seconds, "Stop this long after the first picture")
          ->type_name("SECONDS");
  try {
    app.parse(count, arguments);
    if (duration->count() && !(line.duration_seconds > 0 && line.duration_seconds <= 4e6)) {
      throw CLI::ValidationError("--duration", "it must be above 0 and at most 4000000 seconds");
    }
  } catch (const CLI::Success& request) {
    line.exit_status = app.exit(request);
  } catch (const CLI::ParseError& error) {
    print_error(concat(error.what(), "\nRun drone-feed --help for the options."));
    line.exit_status = 2;
  }
  line.origin.file = config;
  return line;
}

}  // namespace tpu::feed
