// Labels in YAML, JSON or a Python dictionary, as Ultralytics writes its data sets and exports.
#pragma once

#include "plugins/vision/labels/label_file.h"

namespace tpu::vision {

/// Whether these trimmed lines are such a document, and not a list of names.
bool is_label_document(const std::vector<std::string_view>& lines);

/// The names are a list, or a map from class numbers: under "names", or as the whole document.
/// Throws Error.
LabelFile read_label_document(const std::string& text);

}  // namespace tpu::vision
