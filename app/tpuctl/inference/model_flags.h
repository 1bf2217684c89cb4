// The element's properties, as flags of the same names.
#pragma once

#include "app/tpuctl/cli/command_line.h"
#include "models/store/open_model.h"
#include "plugins/vision/analyzer.h"

namespace tpu::ctl {

inline const std::vector<std::pair<std::string, vision::Fit>> kFits = {
    {"auto", vision::Fit::kAuto},
    {"stretch", vision::Fit::kStretch},
    {"letterbox", vision::Fit::kLetterbox},
    {"crop", vision::Fit::kCrop}};

/// --device, --clock, --large-chunks and --firmware.
void declare_coral(Flags& flags, store::ModelRequest& request);

class ModelFlags {
 public:
  /// Which model, and what its tensors mean.
  void declare_model(Flags& flags);
  void declare_device(Flags& flags);
  void declare_results(Flags& flags);

  /// Its warnings go to standard error.
  store::ModelRequest request() const;
  vision::AnalyzerOptions analyzer_options(const std::filesystem::path& catalogue_labels) const;
  vision::DecodeSettings decode_settings(const vision::Analyzer& analyzer) const;

 private:
  store::ModelRequest request_;
  vision::AnalyzerOptions analyzer_;
  vision::DecodeSettings decode_;
  std::string classes_;
};

}  // namespace tpu::ctl
