#include <algorithm>
#include <iostream>
#include <set>
#include <utility>

#include "app/tpuctl/cli/save.h"
#include "app/tpuctl/cli/signals.h"
#include "app/tpuctl/cli/text.h"
#include "app/tpuctl/commands/commands.h"
#include "app/tpuctl/inference/model_flags.h"
#include "app/tpuctl/inference/report.h"
#include "app/tpuctl/inference/tensor_input.h"
#include "app/tpuctl/picture/picture.h"
#include "plugins/vision/draw/overlay.h"
#include "plugins/vision/folder.h"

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

/// The JPEG and PNG files of a folder, in the order of their names, without the hidden ones.
std::vector<std::string> pictures_in(const fs::path& folder) {
  std::vector<std::string> pictures;
  std::error_code error, ignored;
  for (const fs::directory_entry& entry : vision::list_folder(folder, error)) {
    const fs::path& path = entry.path();
    const bool hidden = path.filename().string().starts_with('.');
    if (can_write_picture(path) && !hidden && !fs::is_directory(path, ignored))
      pictures.push_back(path.string());
  }
  if (error)
    fail(ErrorCode::kIo, "cannot list the folder ", folder.string(), ": ", error.message());
  if (pictures.empty())
    fail(ErrorCode::kNotFound, "the folder ", folder.string(), " has no .jpg, .jpeg or .png file");
  std::ranges::sort(pictures);
  return pictures;
}

class Run final : public Command {
 public:
  void declare(CLI::App& command) override {
    command.name("run")->description(
        "Run a model on pictures or raw tensors, and print the results");
    command.footer(
        "A picture that cannot be read is reported, the others still run, and the status is "
        "1.\n\nExample:\n  tpuctl run ssd-mobilenet-v2 street.jpg --output boxes.png");
    model_.declare_all(command);
    command.option_defaults()->group("Regions");
    add_settings(command,
                 region_settings(model_.regions) + tracker_settings(model_.regions.tracker));
    command.option_defaults()->group("Input and output");
    command.add_option("IMAGE", images_, "JPEG or PNG files, or folders of them")->type_name("");
    command
        .add_option("--tensor", tensors_,
                    "The bare bytes of an input, in place of pictures; repeat it for each input")
        ->type_name("FILE")
        ->allow_extra_args(false);
    add_settings(command, {setting::whole("count", count_, {1, 1'000'000'000},
                                          "Run each input this many times, and report the last")});
    command
        .add_option("--output", output_,
                    "Write the annotated picture, as .png or .jpg; for several, name a folder")
        ->type_name("PATH");
    command
        .add_option("--dump", dump_,
                    "Write the last run's outputs as output<N>.bin, and the chip's as tpu<N>.bin")
        ->type_name("DIR");
    command.add_flag("--json", json_, "Print each result as a line of JSON");
    command.option_defaults()->group("Drawing, with --output");
    add_settings(command, overlay_settings(drawing_));
  }

  int run() override {
    if (!tensors_.empty() && !images_.empty()) {
      throw CLI::ValidationError("give pictures or --tensor, not both");
    }
    if (dump_ == "-") {
      throw CLI::ValidationError("--dump needs a folder; for standard output, use --json");
    }
    if (model_.regions.kind == vision::InferenceRegion::kRoiList) {
      throw CLI::ValidationError(
          "roi-list classifies what an earlier element found, so it needs a pipeline: ... ! "
          "tpuinfer overlay=false ! tpuinfer model=CLASSIFIER inference-region=roi-list ! ...");
    }
    if (!tensors_.empty() && model_.regions.splits_frames())
      throw CLI::ValidationError("--tiles needs pictures, not --tensor");
    int status = expand_folders() ? 0 : 1;
    if (status != 0 && images_.empty()) return status;
    const std::vector<fs::path> outputs = plan_outputs();
    const PostponedSignals postponed;
    const Graph* graph = nullptr;
    vision::Engine engine = model_.open([&](const vision::Report&, Slot& slot) {
      if (runs_left_ == 0 && !dump_.empty()) dump_tensors(dump_, *graph, slot);
    });
    graph = &engine.session().model().graph();
    // Only now, so that `tpuctl run street.jpg` is told that its picture is no model.
    if (tensors_.empty() && images_.empty())
      throw CLI::ValidationError("give a picture or --tensor");
    if (!dump_.empty()) make_folder(dump_);
    if (!tensors_.empty()) {
      const TensorInput input = input_from_files(*graph, tensors_);
      repeat(join(tensors_, ", "), [&] { return infer(engine, input); });
    }

    for (size_t i = 0; i < images_.size(); ++i) {
      std::optional<Picture> picture;
      const auto open = [&] {
        picture = read_picture(images_[i]);
        engine.set_format(picture->frame().format);
      };
      if (!succeeds(open) || !picture) {
        status = 1;
        continue;
      }
      const vision::ReportPtr report = repeat(images_[i], [&] {
        engine.submit(picture->frame(), std::nullopt);
        return engine.carry().report;
      });
      if (!outputs.empty()) annotate(*picture, *report, outputs[i]);
    }
    return status;
  }

 private:
  /// A file for each picture, or none without --output.
  std::vector<fs::path> plan_outputs() const {
    if (output_.empty()) return {};
    if (images_.empty()) throw CLI::ValidationError("--output needs a picture to draw on");
    std::error_code ignored;
    const bool folder = fs::is_directory(output_, ignored) || !output_.has_filename();
    if (!folder && images_.size() > 1) {
      throw CLI::ValidationError(
          "for several pictures --output names a folder, such as annotated/");
    }
    if (!folder && !can_write_picture(output_)) {
      throw CLI::ValidationError("--output must end in .png, .jpg or .jpeg, or be a folder");
    }

    std::set<fs::path> taken;
    for (const std::string& image : images_) taken.insert(fs::weakly_canonical(image, ignored));
    std::vector<fs::path> outputs;
    for (const std::string& image : images_) {
      fs::path path = folder ? output_ / fs::path(image).filename() : output_;
      if (!can_write_picture(path)) path += ".png";
      if (!taken.insert(fs::weakly_canonical(path, ignored)).second) {
        throw CLI::ValidationError("--output would overwrite " + path.string() +
                                   ", which is an input or another picture's output");
      }
      outputs.push_back(path);
    }
    return outputs;
  }

  /// Reports a failure, as one bad picture or folder does not stop the others.
  static bool succeeds(const std::function<void()>& step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      print_error(error.what());
      return false;
    }
  }

  /// Puts each folder's pictures in its place. False if one gave none.
  bool expand_folders() {
    bool all_good = true;
    for (const std::string& name : std::exchange(images_, {})) {
      std::error_code ignored;
      std::vector<std::string> pictures;
      if (fs::is_directory(name, ignored))
        all_good &= succeeds([&] { pictures = pictures_in(name); });
      else
        pictures = {name};
      images_.insert(images_.end(), pictures.begin(), pictures.end());
    }
    return all_good;
  }

  /// Calls `once`, which infers, as often as --count asks, and prints the last result.
  vision::ReportPtr repeat(const std::string& source,
                           const std::function<vision::ReportPtr()>& once) {
    vision::ReportPtr report;
    for (runs_left_ = count_; runs_left_-- > 0;) {
      stop_if_signalled();
      report = once();
    }
    if (json_) {
      std::cout << to_json(*report, source) << '\n';
    } else {
      print_result(source, *report);
    }
    std::cout.flush();
    return report;
  }

  void annotate(Picture& picture, const vision::Result& result, const fs::path& path) const {
    if (path.has_parent_path()) make_folder(path.parent_path());
    if (const auto filtered = filtered_picture(result)) return write_picture(path, *filtered);
    const vision::Frame frame = picture.frame();
    vision::Overlay(frame.format).draw(frame, result, drawing_);
    write_picture(path, picture);
  }

  ModelFlags model_;
  vision::OverlayOptions drawing_;
  std::vector<std::string> images_, tensors_;
  int count_ = 1, runs_left_ = 0;
  fs::path output_, dump_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<Run>(); }

}  // namespace tpu::ctl
