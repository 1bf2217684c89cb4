// From what is found and what the pilot answers, to the files that make a Pi ready to fly.
#pragma once

#include <cmath>

#include "app/tpuctl/setup/boot_files.h"
#include "app/tpuctl/setup/hotspot.h"
#include "app/tpuctl/setup/ledger.h"

namespace tpu::ctl {

/// What is empty, or not a number, is not known.
struct Answers {
  std::string video, controller;
  double tilt = NAN, hfov = NAN;

  bool speaks_msp() const { return controller == "betaflight" || controller == "inav"; }
  bool has_controller() const { return controller != "none"; }
};

/// It only says to the ledger what is wanted. Its functions throw Error.
class Aircraft {
 public:
  /// In a rehearsal, no password is made up that would never be used.
  Aircraft(const Card& card, Ledger& ledger, bool is_rehearsal);

  /// What the configuration says now, or else the usual. It gives no lens.
  Answers present_answers() const;
  /// For the picture that goes with that video.
  double present_hfov(const Answers& answers) const;
  void plan(const Answers& answers);

  /// These are for after the plan.
  const Json& configuration() const { return values_; }
  const std::optional<Hotspot>& hotspot() const { return hotspot_; }
  bool is_pal() const { return is_pal_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  Change& boot_file(const std::string& name, Form form);
  Change& find_cmdline();
  Pieces boot_lines();
  std::string profile_for(const Answers& answers) const;
  Json values_from(const Json& profile) const;
  std::optional<double> usual_hfov_for(const Json& values) const;
  void plan_configuration(const Answers& answers);
  void plan_boot_files(BootNeeds needs);
  void plan_services(BootNeeds needs);
  void plan_hotspot();
  void make_up(const char* note, const std::string& value);

  const Computer& computer_;
  Ledger& ledger_;
  const bool is_rehearsal_;
  const Board& board_;
  std::vector<Change*> boot_files_;  // config.txt, and then what it includes
  Change& cmdline_;
  const bool is_pal_;
  Change& configuration_;
  Json values_;
  std::optional<Hotspot> hotspot_;
  std::vector<std::string> warnings_;
};

}  // namespace tpu::ctl
