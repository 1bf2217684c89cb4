// The checks of `tpuctl doctor`. Each adds what it finds to a list, and throws nothing of its own.
#pragma once

#include "app/common/computer.h"
#include "models/store/open_model.h"

namespace tpu::ctl {

enum class Verdict {
  kOk,
  kNote,     // some uses will not work, or not at their best
  kProblem,  // a model cannot run on a Coral, or not reliably
};

struct Finding {
  std::string check;
  Verdict verdict = Verdict::kOk;
  std::string detail;
  std::string remedy;
  std::string launch;  // for a camera: a command that shows its annotated picture
};

using Findings = std::vector<Finding>;

/// Presence, permissions and link.
void check_corals(Findings& findings, const Computer& computer, usb::Bus& bus);
/// What `tpuctl tune` has found for each Coral on USB 2.0.
void check_tuning(Findings& findings, usb::Bus& bus);
/// Runs Coral's factory test on the device that `request` names.
void check_self_test(Findings& findings, store::ModelRequest request);
/// Runs each retrained model that is installed on that device, and its plain twin on the CPU.
void check_grafts(Findings& findings, const store::ModelRequest& request,
                  const std::vector<store::Entry>& catalogue);

/// The firmware and the model, for this user and for the service's.
void check_files(Findings& findings, const Computer& computer, const store::ModelRequest& request);

/// The plugin, cameras, encoder and display. `model` goes into launch lines unless it is empty.
void check_video(Findings& findings, const Computer& computer, const std::string& model);
/// On a Raspberry Pi, the steps of docs/flight-setup.md that leave a trace in its files.
void check_pi_setup(Findings& findings, const Computer& computer);
void check_power(Findings& findings, const Computer& computer);

}  // namespace tpu::ctl
