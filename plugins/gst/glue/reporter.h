#pragma once

#include <optional>

#include "plugins/gst/engine/report.h"
#include "plugins/gst/engine/results_file.h"
#include "plugins/gst/glue/element.h"

namespace tpu::gst {

/// Gives an element's results to its `results-file` and to the bus. One thread at a time.
class Reporter {
 public:
  Reporter(Element& element, const char* message_name)
      : element_(element), message_name_(message_name) {}

  /// Throws Error.
  void open();
  void close() { file_.reset(); }
  /// Throws Error the first time that the file cannot be written, and then does without it.
  /// `fresh`: no earlier report came from the same inference.
  void report(const Report& report, bool fresh = true);

 private:
  Element& element_;
  const char* message_name_;
  std::optional<ResultsFile> file_;
};

}  // namespace tpu::gst
