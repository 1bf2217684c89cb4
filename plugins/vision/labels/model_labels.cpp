#include "plugins/vision/labels/model_labels.h"

#include "plugins/vision/labels/archive.h"
#include "plugins/vision/labels/encoding.h"
#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

/// The compiler drops the metadata that names the label file, and may keep the archive.
bool is_usual_name(std::string_view name) {
  const std::string lower = lower_case(name);
  for (const char* word : {"label", "class", "names", "meta"}) {
    if (lower.find(word) != std::string::npos) return true;
  }
  return false;
}

const ArchivedFile* choose_file(const std::vector<ArchivedFile>& files, const Metadata& metadata) {
  for (const TensorMetadata& output : metadata.outputs) {
    for (const std::string& name : output.label_files) {
      for (const ArchivedFile& file : files) {
        if (file.name == name) return &file;
      }
    }
  }
  for (const ArchivedFile& file : files) {
    if (is_usual_name(file.name)) return &file;
  }
  // Ultralytics has also used the name of a temporary file.
  const bool lone_text = files.size() == 1 && files[0].name.ends_with(".txt");
  return lone_text ? files.data() : nullptr;
}

}  // namespace

std::optional<LabelFile> labels_in_model(const Model& model) {
  const std::vector<ArchivedFile> files = read_archive(model.bytes(), 2 * kLabelFileBytes);
  const ArchivedFile* file = choose_file(files, model.metadata());
  if (!file) return std::nullopt;
  return parse_label_file(file->bytes, concat("'", file->name, "' in the model"));
}

}  // namespace tpu::vision
