#include <iostream>
#include <set>

#include "app/tpuctl/cli/save.h"
#include "app/tpuctl/cli/text.h"
#include "app/tpuctl/commands/commands.h"
#include "app/tpuctl/inference/report.h"
#include "app/tpuctl/inference/runner.h"
#include "plugins/vision/draw/overlay.h"

namespace tpu::ctl {
namespace {

namespace fs = std::filesystem;

void dump_tensors(const fs::path& folder, const Graph& graph, Slot& slot) {
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    save_file(folder / concat("output", i, ".bin"), slot.output(i));
  }
  int number = 0;
  for (const Operator& op : graph.operators) {
    if (!op.on_chip()) continue;
    for (const int index : op.outputs) {
      save_file(folder / concat("tpu", number++, ".bin"), slot.tensor(index));
    }
  }
}

/// What an image filter made; nothing for any other result.
std::optional<Picture> filtered_picture(const vision::Result& result) {
  if (result.tensors.size() != 1) return std::nullopt;
  const auto& [tensor, bytes] = result.tensors[0];
  const Shape& shape = tensor.shape;
  if (tensor.type != DataType::kUint8 || shape.size() != 4 || shape[0] != 1 || bytes.empty() ||
      (shape[3] != 1 && shape[3] != 3)) {
    return std::nullopt;
  }
  Picture picture(shape[2], shape[1]);
  for (size_t i = 0; i < picture.pixels.size(); ++i) {
    picture.pixels[i] = bytes[shape[3] == 1 ? i / 3 : i];
  }
  return picture;
}

class Run final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.describe("run", "Run a model on pictures or raw tensors, and print the results",
                   "Example:\n  tpuctl run ssd-mobilenet-v2 street.jpg --output boxes.png");
    model_.declare_model(flags);
    model_.declare_device(flags);
    model_.declare_results(flags);
    flags.group("Input and output");
    flags.list("IMAGE", "", images_, "JPEG or PNG files");
    flags.list("--tensor", "FILE", tensors_,
               "The bare bytes of an input, in place of pictures; repeat it for each input");
    flags.number("--count", count_, 1, 1e9, "Run each input this many times, and report the last");
    flags.path("--output", "PATH", output_,
               "Write the annotated picture, as .png or .jpg; for several, name a folder");
    flags.path("--dump", "DIR", dump_,
               "Write the last run's outputs as output<N>.bin, and the chip's as tpu<N>.bin");
    flags.toggle("--json", json_, "Print each result as a line of JSON");
  }

  int run() override {
    if (!tensors_.empty() && !images_.empty()) {
      throw UsageError("give pictures or --tensor, not both");
    }
    const std::vector<fs::path> outputs = plan_outputs();
    Runner runner(model_);
    // Only now, so that `tpuctl run street.jpg` is told that its picture is no model.
    if (tensors_.empty() && images_.empty()) throw UsageError("give a picture or --tensor");
    if (!dump_.empty()) make_folder(dump_);
    if (!tensors_.empty()) infer(runner, runner.input_from_files(tensors_), join(tensors_, ", "));

    int status = 0;
    for (size_t i = 0; i < images_.size(); ++i) {
      std::optional<Picture> picture = read_or_report(images_[i]);
      if (!picture) {
        status = 1;
        continue;
      }
      const vision::Result result = infer(runner, runner.input_from_picture(*picture), images_[i]);
      if (!outputs.empty()) annotate(*picture, result, outputs[i]);
    }
    return status;
  }

 private:
  /// A file for each picture, or none without --output.
  std::vector<fs::path> plan_outputs() const {
    if (output_.empty()) return {};
    if (images_.empty()) throw UsageError("--output needs a picture to draw on");
    std::error_code ignored;
    const bool folder = fs::is_directory(output_, ignored) || !output_.has_filename();
    if (!folder && images_.size() > 1) {
      throw UsageError("for several pictures --output names a folder, such as annotated/");
    }
    if (!folder && !can_write_picture(output_)) {
      throw UsageError("--output must end in .png, .jpg or .jpeg, or be a folder");
    }

    std::set<fs::path> taken;
    for (const std::string& image : images_) taken.insert(fs::weakly_canonical(image, ignored));
    std::vector<fs::path> outputs;
    for (const std::string& image : images_) {
      fs::path path = folder ? output_ / fs::path(image).filename() : output_;
      if (!can_write_picture(path)) path += ".png";
      if (!taken.insert(fs::weakly_canonical(path, ignored)).second) {
        throw UsageError("--output would overwrite " + path.string() +
                         ", which is an input or another picture's output");
      }
      outputs.push_back(path);
    }
    return outputs;
  }

  /// One bad picture does not stop the others.
  static std::optional<Picture> read_or_report(const std::string& path) {
    try {
      return read_picture(path);
    } catch (const Error& error) {
      print_error(error.what());
      return std::nullopt;
    }
  }

  vision::Result infer(Runner& runner, const Input& input, const std::string& source) const {
    for (int i = 1; i < count_; ++i) runner.infer(input);
    Slot slot = runner.infer(input);
    vision::Result result = runner.decode(slot, input);
    if (json_) {
      std::cout << to_json(result) << '\n';
    } else {
      print_result(source, result);
    }
    std::cout.flush();
    if (!dump_.empty()) dump_tensors(dump_, runner.graph(), slot);
    return result;
  }

  static void annotate(Picture& picture, const vision::Result& result, const fs::path& path) {
    if (path.has_parent_path()) make_folder(path.parent_path());
    if (const auto filtered = filtered_picture(result)) return write_picture(path, *filtered);
    const vision::Frame frame = picture.frame();
    vision::Overlay(frame.format).draw(frame, result);
    write_picture(path, picture);
  }

  ModelFlags model_;
  std::vector<std::string> images_, tensors_;
  int count_ = 1;
  fs::path output_, dump_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<Run>(); }

}  // namespace tpu::ctl
