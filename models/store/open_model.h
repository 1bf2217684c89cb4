// From the model and device settings that the elements and tpuctl share, to a running session.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "models/store/catalogue.h"
#include "tpuinfer/session.h"

namespace tpu::store {

struct ModelRequest {
  /// A path, a catalogue name or "builtin". Empty: the installed default detector, else that.
  std::string model;
  std::vector<std::string> segments;  // the further files of a split model
  std::filesystem::path firmware;     // empty: the installed image, checked by hash
  /// Its bus, firmware, plain twin and tuning are filled in here. Warnings go to its on_warning.
  SessionOptions session;
  bool follow_tuning = true;  // use large chunks where `tpuctl tune` has found them sound
};

struct FoundModel {
  ModelPtr model;
  std::filesystem::path labels_file;  // the catalogue's for this model, if it has any
  ModelPtr plain_twin;                // of a catalogue model, when the backend is kSim
  std::string why_builtin;  // set if the built-in model stands in for the default detector
};

struct OpenModel {
  std::unique_ptr<Session> session;
  std::filesystem::path labels_file;
};

/// An installed file of the catalogue. Throws Error as read_installed() does.
ModelPtr load_installed(const Entry& entry, Role role);

/// Loads the model and touches no device. Throws Error.
FoundModel find_model(const ModelRequest& request);

/// With no model named, backend auto and no Coral present, it takes the default detector's plain
/// twin, with a warning. It also warns when the built-in model stands in. Throws Error.
OpenModel open_model(const ModelRequest& request);

}  // namespace tpu::store
