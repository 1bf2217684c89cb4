#include "app/tpuctl/setup/aircraft.h"

#include <algorithm>

#include "app/common/own_files.h"
#include "app/common/service.h"
#include "app/tpuctl/setup/toml_text.h"
#include "plugins/settings/setting.h"
#include "plugins/vision/text.h"

namespace tpu::ctl {
namespace {

namespace fs = std::filesystem;

constexpr const char* kBootFolder = "/boot/firmware";
constexpr const char* kKeyfile = "/etc/NetworkManager/system-connections/tpuinfer.nmconnection";
constexpr const char* kConfigurationHeading =
    "# What drone-feed.service runs. `sudo tpuctl setup` wrote it, and keeps your edits.\n"
    "# `man drone-feed.toml` explains the keys, and `sudo tpuctl doctor` checks them.\n";
constexpr const char* kPackagedConfiguration =
    "version = 1\nsource = {location = 'camera', wait = true}\nrtsp.listen = '127.0.0.1:8554'";
constexpr size_t kPasswordLength = 12;

Json read_profile(std::string_view name, std::string* text = nullptr) {
  const fs::path file = own_data("profiles") / concat(name, ".toml");
  const std::string content = Computer().text(file) + '\n';
  const size_t start = content.find("\nversion = ");
  if (start == content.npos) refuse(file.string(), " is missing; install tpuinfer again");
  if (text) *text = content.substr(start + 1);
  return toml_values(content, file);
}

bool is_in_section(const std::string& key, std::initializer_list<std::string_view> sections) {
  return std::ranges::count(sections, key.substr(0, key.find('.'))) > 0;
}

Json keys_where(const Json& values, const auto& is_kept) {
  Json kept = Json::object();
  for (const auto& [key, value] : values.items()) {
    if (is_kept(key)) kept[key] = value;
  }
  return kept;
}

bool has_wifi(const Computer& computer, const Board& board) {
  return board.has_radio ||
         std::ranges::any_of(computer.list("/sys/class/net"),
                             [&](const auto& link) { return computer.has(link / "wireless"); });
}

void put(Json& values, const std::string& key, const Json& value) {
  value.is_null() ? void(values.erase(key)) : void(values[key] = value);
}

/// 30 and not 30.0, and never -0.
Json degrees(double angle) {
  return angle == std::trunc(angle) ? Json(std::lround(angle)) : Json(angle);
}

}  // namespace

Aircraft::Aircraft(const Card& card, Ledger& ledger, bool is_rehearsal)
    : computer_(card.computer()),
      ledger_(ledger),
      is_rehearsal_(is_rehearsal),
      board_(Board::named(computer_.pi_model())),
      cmdline_(find_cmdline()),
      is_pal_(ctl::is_pal(kernel_words(*cmdline_.original))),
      configuration_(ledger.change(kServiceConfiguration, Form::kConfiguration)),
      values_(toml_values(configuration_.present.value_or(""),
                          computer_.locate(kServiceConfiguration))) {
  // The package's own file says nothing that the pilot chose.
  if (follow_changes(values_, toml_values(kPackagedConfiguration, ""), Json::object()).empty()) {
    values_ = Json::object();
  }
  make_up("page_password", random_word(kPasswordLength));
}

void Aircraft::make_up(const char* note, const std::string& value) {
  if (!ledger_.notes().contains(note))
    ledger_.notes()[note] = is_rehearsal_ ? "(to be chosen)" : value;
}

Change& Aircraft::boot_file(const std::string& name, Form form) {
  Change& file = ledger_.change((fs::path(kBootFolder) / fs::path(name).relative_path()), form);
  const std::string place = computer_.locate(file.path);
  if (!file.original) {
    refuse("there is no ", place, ". setup is for Raspberry Pi OS 12 or later, with its boot ",
           "partition mounted at ", computer_.locate(kBootFolder).string());
  }
  if (file.original->find('\0') != std::string::npos) {
    refuse(place, " is not plain text, so a Pi cannot read it; save it as UTF-8 or ANSI");
  }
  return file;
}

Pieces Aircraft::boot_lines() {
  boot_files_ = {&boot_file("config.txt", Form::kBootLines)};
  Pieces lines;
  for (const std::string& line : lines_in_force(*boot_files_[0]->wanted, board_)) {
    lines.push_back(line);
    if (!line.starts_with("include ")) continue;
    const std::string name(vision::trim(line.substr(line.find(' '))));
    if (!computer_.has(fs::path(kBootFolder) / name)) continue;
    boot_files_.push_back(&boot_file(name, Form::kBootLines));
    std::ranges::copy(lines_in_force(*boot_files_.back()->wanted, board_),
                      std::back_inserter(lines));
  }
  return lines;
}

Change& Aircraft::find_cmdline() {
  std::string name = "cmdline.txt";
  for (const std::string& line : boot_lines()) {
    if (line.starts_with("cmdline=")) name = line.substr(line.find('=') + 1);
  }
  Change& file = boot_file(name, Form::kKernelWords);
  if (kernel_words(*file.original).empty()) {
    refuse(computer_.locate(file.path).string(), " has no root=, so this card would not boot");
  }
  return file;
}

Answers Aircraft::present_answers() const {
  Answers answers{has_wifi(computer_, board_) ? "wifi" : "analogue", "none",
                  -value_or<double>(values_, "view.pitch_degrees", NAN)};
  if (!values_.contains("web.listen") && values_.contains("udp.destination")) answers.video = "udp";
  if (!values_.contains("web.listen") && value_at(values_, "display.enabled") == true) {
    answers.video = "analogue";
  }
  answers.video = value_or(ledger_.notes(), "video", answers.video);
  const Json last = value_at(ledger_.notes(), "controller");
  if (values_.contains("mavlink.serial")) answers.controller = last == "px4" ? "px4" : "ardupilot";
  if (values_.contains("msp.serial")) answers.controller = last == "inav" ? "inav" : "betaflight";
  return answers;
}

std::optional<double> Aircraft::usual_hfov_for(const Json& values) const {
  if (value_or(values, "camera.rotation", 0) % 180 != 0) return std::nullopt;
  return usual_hfov(computer_.ribbon_sensor(), value_or(values, "camera.width", 640.0) /
                                                   value_or(values, "camera.height", 480.0));
}

double Aircraft::present_hfov(const Answers& answers) const {
  if (values_.contains("view.calibration")) return NAN;
  const auto given = value_or<double>(values_, "view.hfov_degrees", NAN);
  // The usual one follows the picture's shape.
  if (!std::isnan(given) && given != usual_hfov_for(values_)) return given;
  return usual_hfov_for(values_from(toml_values(profile_for(answers), ""))).value_or(given);
}

// The board's profile, with the outputs of the one that has that video.
std::string Aircraft::profile_for(const Answers& answers) const {
  const bool is_analogue = answers.video == "analogue";
  const auto is_output = [](const std::string& key) {
    return is_in_section(key, {"display", "rtsp", "udp", "web"});
  };
  std::string text;
  Json values = keys_where(read_profile(is_analogue ? "zero-w-analogue" : board_.profile, &text),
                           std::not_fn(is_output));
  values.update(keys_where(read_profile(is_analogue              ? "zero-w-analogue"
                                        : answers.video == "udp" ? "pi-4"
                                                                 : "zero-w-wifi"),
                           is_output));
  if (values.erase("web.allow_anonymous")) {
    values.update({{"web.user", "pilot"}, {"web.password", ledger_.notes()["page_password"]}});
  }
  if (is_analogue && is_pal_) {
    values.update({{"camera.width", 768}, {"camera.height", 576}, {"camera.fps", 25}});
  }
  if (computer_.ribbon_sensor().empty() && !computer_.usb_camera().empty()) {
    values["camera.driver"] = "v4l2";
  }
  if (answers.speaks_msp()) {
    values.update({{"msp.serial", board_.serial_port()}, {"msp.baud", 115200}});
    // Most of those aircraft have no compass.
    if (answers.controller == "betaflight") values["view.heading_error_degrees"] = 15;
  } else if (answers.has_controller() && !values_.contains("mavlink.connect") &&
             !values_.contains("mavlink.listen")) {
    values.update({{"mavlink.serial", board_.serial_port()}, {"mavlink.baud", 115200}});
    if (answers.video == "udp")
      values["mavlink.uri"] = "udp://0.0.0.0:5600";  // as wfb-ng delivers it
  }
  return kConfigurationHeading + with_toml_values(text, values);
}

// The user's edits stand, but for the keys that a new answer decides.
Json Aircraft::values_from(const Json& profile) const {
  if (values_.empty()) return profile;
  const Json before = value_or(ledger_.notes(), "profile", Json::object());
  Json values = follow_changes(values_, before, profile);
  for (const char* key :
       {"display.enabled", "display.sink", "rtsp.enabled", "rtsp.listen", "web.listen"}) {
    if (before.empty() || value_at(before, key) != value_at(profile, key)) {
      put(values, key, value_at(profile, key));
    }
  }
  for (const char* key : {"msp.serial", "mavlink.serial"}) {
    if (!profile.contains(key) || !values.contains(key)) put(values, key, value_at(profile, key));
  }
  return values;
}

void Aircraft::plan_configuration(const Answers& answers) {
  const std::string fresh = profile_for(answers);
  const Json profile = toml_values(fresh, "");
  const std::string text = values_.empty() ? fresh : *configuration_.present;
  values_ = values_from(profile);
  if (!std::isnan(answers.tilt)) values_["view.pitch_degrees"] = degrees(-answers.tilt);
  if (!std::isnan(answers.hfov)) {
    values_.erase("view.calibration");
    values_["view.hfov_degrees"] = degrees(answers.hfov);
  }
  const auto has_any = [&](std::initializer_list<const char*> keys) {
    return std::ranges::any_of(keys, [&](const char* key) { return values_.contains(key); });
  };
  if (!has_any({"msp.serial", "mavlink.serial", "mavlink.connect", "mavlink.listen"})) {
    values_ =
        keys_where(values_, [](const auto& key) { return !is_in_section(key, {"switches"}); });
  } else if (!has_any({"view.pitch_degrees", "view.gimbal"})) {
    warnings_.emplace_back("nothing will have a position until you run setup with --tilt");
  } else if (!has_any({"view.hfov_degrees", "view.calibration"})) {
    warnings_.emplace_back("nothing will have a position until you run setup with --hfov");
  }
  const double whole_sensor = usual_hfov(computer_.ribbon_sensor(), INFINITY).value_or(NAN);
  if (const auto usual = usual_hfov_for(values_);
      answers.hfov == whole_sensor && usual != whole_sensor) {
    warnings_.push_back(concat(whole_sensor,
                               " degrees is across the whole sensor, and this picture ",
                               "is narrower; without --hfov, setup allows for that"));
  }
  configuration_.wanted = with_toml_values(text, values_);
  ledger_.notes().update(
      {{"video", answers.video}, {"controller", answers.controller}, {"profile", profile}});
}

void Aircraft::plan_boot_files(BootNeeds needs) {
  cmdline_.wanted =
      with_kernel_words(*cmdline_.original, words_for(kernel_words(*cmdline_.original), needs));
  for (Change* file : boot_files_) {
    if (needs.composite) file->wanted = with_composite(*file->wanted, board_);
  }
  const Pieces in_force = boot_lines();
  boot_files_[0]->wanted = with_boot_lines(*boot_files_[0]->wanted, in_force, board_, needs);
}

// These are the links that systemctl would make and remove.
void Aircraft::plan_services(BootNeeds needs) {
  const auto link = [&](const fs::path& path) -> Content& {
    return ledger_.change("/etc/systemd/system" / path, Form::kLink).wanted;
  };
  for (const char* port : {"serial0", "ttyAMA0", "ttyS0"}) {
    if (needs.uart) link(concat("getty.target.wants/serial-getty@", port, ".service")).reset();
  }
  // A desktop would keep the display for itself.
  if (needs.composite && link("display-manager.service")) {
    link("default.target") = "/usr/lib/systemd/system/multi-user.target";
  }
  constexpr const char* kLocalUnit = "/usr/local/lib/systemd/system/drone-feed.service";
  if (Content& unit = link(kServiceLink); !unit) {
    unit = computer_.has(kLocalUnit) ? kLocalUnit : "/usr/lib/systemd/system/drone-feed.service";
  }
  if (!find_service_user(computer_)) {
    warnings_.push_back(concat("the service needs the user ", kServiceUser,
                               "; install tpuinfer's package, and run setup again"));
  }
}

// NetworkManager reads the file only when it next starts, so no connection is cut.
void Aircraft::plan_hotspot() {
  make_up("hotspot_name", "drone-" + random_word(4));
  make_up("hotspot_password", random_word(kPasswordLength));
  Change& keyfile = ledger_.change(kKeyfile, Form::kSecret);
  Json& notes = ledger_.notes();
  keyfile.wanted = keyfile.present;
  if (!keyfile.wanted)
    keyfile.wanted = Hotspot{notes["hotspot_name"], notes["hotspot_password"]}.keyfile();
  hotspot_ = Hotspot::in_keyfile(*keyfile.wanted);

  if (!computer_.has("/usr/sbin/NetworkManager") || !computer_.has("/usr/sbin/dnsmasq")) {
    warnings_.emplace_back("the hotspot needs `sudo apt install network-manager dnsmasq-base`");
  }
  const std::string state = computer_.text("/var/lib/NetworkManager/NetworkManager.state");
  if (state.find("WirelessEnabled=false") != state.npos) {
    warnings_.emplace_back(
        "Wi-Fi is off until it has a country; run `sudo raspi-config nonint do_wifi_country GB`, "
        "with your own country's code");
  }
}

void Aircraft::plan(const Answers& answers) {
  if (answers.video == "wifi" && !has_wifi(computer_, board_)) {
    refuse("a ", computer_.pi_model(), " has no Wi-Fi; give --video analogue or udp");
  }
  plan_configuration(answers);
  const BootNeeds needs{answers.has_controller(), answers.video == "analogue"};
  plan_boot_files(needs);
  plan_services(needs);
  if (answers.video == "wifi") plan_hotspot();
}

}  // namespace tpu::ctl
