#include <sys/stat.h>
#include <unistd.h>

#include <iostream>

#include "app/tpuctl/cli/signals.h"
#include "app/tpuctl/commands/commands.h"
#include "app/tpuctl/doctor/service_feed.h"
#include "app/tpuctl/inference/model_flags.h"
#include "app/tpuctl/setup/advice.h"
#include "app/tpuctl/setup/toml_text.h"
#include "models/store/installed.h"
#include "models/store/tuning.h"
#include "plugins/vision/text.h"
#include "tpuinfer/libusb_bus.h"

namespace tpu::ctl {
namespace {

/// Runs another of tpuctl's commands, and says whether it succeeded.
bool succeeds(const std::unique_ptr<Command>& command, std::vector<std::string> arguments) try {
  CLI::App parser;
  command->declare(parser);
  std::ranges::reverse(arguments);
  parser.parse(arguments);
  return command->run() == 0;
} catch (const std::runtime_error& error) {
  print_error(error.what());
  return false;
}

std::string read_answer(const std::string& prompt) {
  std::cout << prompt << ' ' << std::flush;
  std::string line;
  if (!std::getline(std::cin, line)) {
    throw CLI::ValidationError("no answer came; give the answers as flags, with --yes");
  }
  std::erase(line, '\r');
  return vision::lower_case(vision::trim(vision::replace_all(line, "\u00B0", "")));
}

std::string angle_text(double angle) { return std::isnan(angle) ? "" : concat(angle + 0.0); }

/// Empty if USB cannot be used.
std::vector<usb::DeviceInfo> plugged_in_corals() try {
  return usb::libusb_bus()->list();
} catch (const Error&) {
  return {};
}

class Setup final : public Command {
 public:
  void declare(CLI::App& command) override {
    command.name("setup")->description("Make a Raspberry Pi ready to fly");
    command.footer(
        "It asks for each answer that no flag gives, and shows what it will change. Nothing takes "
        "effect before a restart. Run it again to change an answer or to see the passwords; your "
        "own edits are kept.\n\n"
        "Example:\n  sudo tpuctl setup --video wifi --controller betaflight --tilt 30 --yes");
    CLI::Option* undo =
        command.add_flag("--undo", undoes_, "Take out what setup changed, but for the models");
    for (const Setting* question : {&video_, &controller_, &tilt_, &hfov_}) {
      CLI::Option* flag = add_setting(command, *question, "--" + question->name);
      flag->default_str("")->excludes(undo);
      if (question->rule.choices.empty()) flag->type_name("DEGREES");
    }
    command.add_flag("--yes", is_agreed_, "Ask nothing: keep the last answers, or take the usual");
    command.add_flag("--dry-run", is_rehearsal_, "Show what would change, and change nothing");
    command.add_option("--root", root_, "Set up the card that is mounted here, with no downloads")
        ->type_name("DIR")
        ->capture_default_str();
  }

  int run() override {
    const Card card(root_);
    if (card.is_running() && card.computer().pi_model().empty()) {
      refuse("this is no Raspberry Pi; for a card that is mounted here, give --root");
    }
    if (card.is_running() && geteuid() != 0) refuse("run it as `sudo tpuctl setup`");
    umask(S_IWGRP | S_IWOTH);
    Ledger ledger(card);
    return undoes_ ? undo(ledger) : set_up(card, ledger);
  }

 private:
  int undo(const Ledger& ledger) const {
    if (!ledger.exists()) {
      print_table({{"setup has changed nothing here."}});
      return 0;
    }
    if (!is_confirmed(ledger)) return is_rehearsal_ ? 0 : 1;
    ledger.carry_out();
    ledger.forget();
    print_table({{"It is undone from the next start. The models and the recordings stay."}});
    return 0;
  }

  int set_up(const Card& card, Ledger& ledger) {
    Aircraft aircraft(card, ledger, is_rehearsal_);
    print_hardware(card);
    ask_questions(aircraft);
    aircraft.plan(answers_);
    const auto warn = [&] { std::ranges::for_each(aircraft.warnings(), print_warning); };
    if (!is_confirmed(ledger)) {
      warn();
      return is_rehearsal_ ? 0 : 1;
    }
    // The slow steps come first, so that no hotspot is left whose password was never shown.
    install_models(card, value_or(aircraft.configuration(), "inference.model", std::string()));
    if (card.is_running()) tune(card.computer(), aircraft.configuration());
    ledger.carry_out();
    print_advice(aircraft, answers_);
    std::cout.flush();
    warn();
    return 0;
  }

  static void print_hardware(const Card& card) {
    const Computer& computer = card.computer();
    const auto either = [](const std::string& found, const std::string& otherwise) {
      return found.empty() ? otherwise : found;
    };
    std::vector<std::string> corals;
    for (const auto& coral :
         card.is_running() ? plugged_in_corals() : std::vector<usb::DeviceInfo>()) {
      corals.push_back(concat("usb:", coral.port, " on ", to_string(coral.speed)));
    }
    print_table(
        {{"Board", either(computer.pi_model(), "not known, so taken for a Zero W")},
         {"Camera",
          either(computer.ribbon_sensor(),
                 either(computer.usb_camera(), "none found, so taken for a ribbon camera"))},
         {"Coral", either(join(corals, ", "), card.is_running() ? "none found" : "not looked for")},
         {}});
  }

  void ask_questions(const Aircraft& aircraft) {
    const Answers present = aircraft.present_answers();
    if (answers_.video.empty()) ask(video_, present.video);
    if (answers_.controller.empty()) ask(controller_, present.controller);
    // They serve only for positions.
    if (!answers_.has_controller()) return;
    if (std::isnan(answers_.tilt)) ask(tilt_, angle_text(present.tilt));
    if (std::isnan(answers_.hfov)) ask(hfov_, angle_text(aircraft.present_hfov(answers_)));
  }

  /// With no `usual` answer, it may be left open.
  void ask(const Setting& question, const std::string& usual) const {
    const std::string choices = join(question.rule.choices, ", ");
    const std::string prompt = concat(question.help, choices.empty() ? "" : " (" + choices + ")",
                                      usual.empty() ? "" : " [" + usual + "]", ':');
    if (is_agreed_) print_table({{prompt, usual.empty() ? "not known" : usual}});
    while (true) {
      std::string answer = is_agreed_ ? "" : read_answer(prompt);
      if (answer.empty()) answer = usual;
      try {
        if (!answer.empty()) take_value(question, answer);
        return;
      } catch (const CLI::ValidationError& error) {
        print_error(error.what());
        if (is_agreed_) return;
      }
    }
  }

  bool is_confirmed(const Ledger& ledger) const {
    const Table changes = ledger.describe();
    print_table({{}});
    print_table(changes.empty() ? Table{{"No file needs to change."}} : changes);
    print_table({{}});
    if (!is_rehearsal_ && (is_agreed_ || changes.empty())) return true;
    if (!is_rehearsal_ && read_answer("Go ahead? (yes, no) [no]:").starts_with('y')) return true;
    print_table({{"Nothing was changed."}});
    return false;
  }

  static void install_models(const Card& card, const std::string& model) {
    std::vector<std::string> names = {std::string(store::kFirmwareEntry)};
    if (const store::Entry* entry = store::look_up(model).entry) names.emplace_back(entry->name);
    if (model.empty()) names.emplace_back(store::kDefaultDetectorEntry);
    const std::string self_test(store::kSelfTestEntry);
    if (card.is_running()) {
      if (!succeeds(fetch_command(), names)) {
        fail(ErrorCode::kIo, "nothing else was changed, so that this Pi stays on its network");
      }
      succeeds(fetch_command(), {self_test});
      return;
    }
    const std::string folder = card.place_of(store::kSystemFolder, Form::kSecret);
    names.push_back(self_test);
    const std::string remedy =
        concat("the card needs its models: run `sudo TPUINFER_STORE=", shell_word(folder),
               " tpuctl fetch ", join(names, " "), '`');
    setenv("TPUINFER_STORE", folder.c_str(), 1);
    names.emplace_back("--offline");
    if (store::environment("TPUINFER_MIRROR").empty() || !succeeds(fetch_command(), names)) {
      print_warning(remedy);
    }
  }

  static void tune(const Computer& computer, const Json& configuration) {
    store::ModelRequest request;
    const SettingList settings = coral_settings(request);
    const auto clock =
        value_or(configuration, "inference.clock", concat(to_string(request.session.clock)));
    take_value(*std::ranges::find(settings, "clock", &Setting::name), clock);
    std::vector<std::string> arguments = {"--clock", clock};
    const auto model = value_or(configuration, "inference.model", std::string());
    if (store::look_up(model).entry) arguments.insert(arguments.end(), {"--model", model});
    const std::string command = concat("`sudo tpuctl tune ", join(arguments, " "), '`');

    const std::vector<usb::DeviceInfo> corals = plugged_in_corals();
    if (corals.empty()) return print_warning("with the Coral plugged in, run " + command);
    const auto verdict = store::read_verdict(corals[0].port, request.session.clock).kind;
    if (verdict != store::ChunkVerdict::Kind::kUntuned || corals[0].speed != usb::Speed::kHigh)
      return;
    print_table({{}, {"Trying the Coral's link, which may take a few minutes."}});
    std::cout.flush();
    const PostponedSignals postponed;
    const PausedService paused(computer);
    if (!succeeds(tune_command(), arguments)) {
      print_warning("the Coral works untuned, with more CPU; to try again, run " + command);
    }
  }

  Answers answers_;
  const Setting video_ = setting::one_of("video", answers_.video, {"wifi", "analogue", "udp"},
                                         "How the video comes down");
  const Setting controller_ =
      setting::one_of("controller", answers_.controller,
                      {"none", "betaflight", "inav", "ardupilot", "px4"}, "The flight controller");
  const Setting tilt_ =
      setting::real("tilt", answers_.tilt, {-90, 90},
                    "The camera's tilt, in degrees below the nose; 90 is straight down");
  const Setting hfov_ = setting::real(
      "hfov", answers_.hfov, {1, 170},
      "The lens's angle across the picture, in degrees; usually that of Raspberry Pi's own");
  std::filesystem::path root_ = "/";
  bool is_agreed_ = false, is_rehearsal_ = false, undoes_ = false;
};

}  // namespace

std::unique_ptr<Command> setup_command() { return std::make_unique<Setup>(); }

}  // namespace tpu::ctl
