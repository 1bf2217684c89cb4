#include <cmath>

#include "app/tpuctl/cli/json.h"
#include "app/tpuctl/cli/save.h"
#include "app/tpuctl/cli/text.h"
#include "app/tpuctl/commands/commands.h"
#include "app/tpuctl/filter/filter_model.h"
#include "plugins/vision/text.h"
#include "tpuinfer/error.h"
#include "tpuinfer/file.h"
#include "tpuinfer/model.h"

namespace tpu::ctl {
namespace {

/// The Edge TPU compiler is reported to crash on wider kernels.
constexpr int kWidestCompiled = 27;
constexpr int kLargestFrameSide = 8192;
constexpr size_t kKernelFileBytes = size_t{1} << 20;

/// Whether the weights all but cancel, as an edge detector's do, so that their sum means nothing.
bool weights_cancel(const Kernel& kernel) {
  double magnitude = 0;
  for (const double weight : kernel.weights) magnitude += std::abs(weight);
  return std::abs(kernel.gain()) <= 0.05 * magnitude;
}

Json weights_json(const Kernel& kernel) {
  Json rows = Json::array();
  for (auto row = kernel.weights.begin(); row != kernel.weights.end(); row += kernel.width) {
    rows.push_back(std::vector(row, row + kernel.width));
  }
  return rows;
}

class MakeFilter final : public Command {
 public:
  void declare(CLI::App& command) override {
    using namespace setting;
    command.name("make-filter")
        ->description("Write an image-filter model, for the element tpufilter");
    command.footer(
        "Example:\n  tpuctl make-filter motion-blur --length 15 --angle 30 "
        "--size 640x480 --output blur.tflite");
    const Rule kinds = one_of({"motion-blur", "lanczos", "gaussian", "sharpen", "kernel"});
    add_setting(command, text("kind", kind_, "The filter", kinds), "KIND")->required();
    command.add_option("--output", output_, "The .tflite file to write")
        ->type_name("FILE")
        ->required();
    command.add_option("--size", size_, "The size of the frames that go in")
        ->type_name("WxH")
        ->capture_default_str();
    add_settings(command, {one_of("channels", options_.channels, {1, 3}, "Grey or RGB"),
                           choice("edges", options_.edges,
                                  "What lies beyond the frame; black needs only one operator",
                                  {{Edges::kBlack, "black"}, {Edges::kRepeat, "repeat"}}),
                           whole("offset", options_.offset, {-255, 255}, "Added to every pixel")});
    command.add_flag("--json", json_, "Report as JSON, with the floating-point kernel");

    command.option_defaults()->group("Filters");
    add_settings(
        command,
        {real("length", length_, {1, kMaxKernelSide - 1}, "motion-blur: the streak, in pixels"),
         real("angle", angle_, {-360, 360}, "motion-blur: degrees anticlockwise from level"),
         whole("factor", factor_, {2, 12}, "lanczos: how many times smaller"),
         whole("lobes", lobes_, {1, 5}, "lanczos: the lobes of its window"),
         real("sigma", sigma_, {0.1, 21}, "gaussian, sharpen: the deviation, in pixels"),
         real("amount", amount_, {0, 20}, "sharpen: its strength"),
         path("kernel", kernel_file_, "kernel: a text file with rows of weights")});
    command.add_flag("--keep-gain", keep_gain_, "kernel: do not divide the weights by their sum");
  }

  int run() override {
    check_usage();
    const Kernel kernel = make_kernel();
    const QuantizedKernel weights = quantize(kernel);
    const Bytes file = write_filter_model(kernel, weights, options_);
    const ModelPtr model = Model::from_bytes(file, output_.filename());
    save_file(output_, file);

    if (std::max(kernel.width, kernel.height) > kWidestCompiled) {
      print_warning(concat("the kernel is ", kernel.width, "x", kernel.height,
                           ", and the Edge TPU compiler is reported to crash on kernels over ",
                           kWidestCompiled, " wide; the model still runs on the CPU"));
    }
    report(kernel, weights, model->graph());
    return 0;
  }

 private:
  void check_usage() {
    const size_t cross = size_.find_first_of("xX");
    const auto side = [&](std::string_view text) {
      const double value = vision::parse_real(text).value_or(0);
      if (cross == std::string::npos || value < 1 || value > kLargestFrameSide ||
          value != std::floor(value)) {
        throw CLI::ValidationError(concat("--size is a width and a height up to ",
                                          kLargestFrameSide, ", such as 640x480, not '", size_,
                                          "'"));
      }
      return static_cast<int>(value);
    };
    options_.width = side(size_.substr(0, cross));
    options_.height = side(size_.substr(cross + 1));

    if ((kind_ == "kernel") == kernel_file_.empty()) {
      throw CLI::ValidationError("the filter 'kernel' and --kernel FILE go together");
    }
    if (output_.extension() != ".tflite" || plain_twin_path(output_)) {
      throw CLI::ValidationError(
          "--output must end in .tflite; the compiler will add _edgetpu to its name");
    }
  }

  Kernel make_kernel() const {
    if (kind_ == "motion-blur") return motion_blur(length_, angle_);
    if (kind_ == "lanczos") return lanczos(factor_, lobes_);
    if (kind_ == "gaussian") return gaussian_blur(sigma_);
    if (kind_ == "sharpen") return sharpening(amount_, sigma_);
    return read_kernel();
  }

  Kernel read_kernel() const {
    Kernel kernel = parse_kernel(read_file(kernel_file_, "kernel", kKernelFileBytes), kernel_file_);
    const double gain = kernel.gain();
    if (keep_gain_ || weights_cancel(kernel)) return kernel;
    if (std::abs(gain - 1) > 0.01) {
      print_warning(concat("the weights were divided by their sum, ", gain,
                           ", to keep the brightness; --keep-gain takes them as they are"));
    }
    kernel.divide(gain);
    return kernel;
  }

  void report(const Kernel& kernel, const QuantizedKernel& weights, const Graph& graph) const {
    const std::filesystem::path folder = output_.parent_path();
    const std::string compile =
        concat("edgetpu_compiler -s ", folder.empty() ? "" : "-o " + shell_word(folder) + " ",
               shell_word(output_));
    if (json_) {
      return print_json({{"file", output_.string()},
                         {"input", graph.input(0).shape},
                         {"output", graph.output(0).shape},
                         {"stride", kernel.stride},
                         {"weight_error", weights.error},
                         {"compile", compile},
                         {"kernel", weights_json(kernel)}});
    }
    print_table(
        {{"Wrote", output_},
         {"Takes", describe(graph.input(0))},
         {"Gives", describe(graph.output(0))},
         {"Kernel", concat(kernel.width, "x", kernel.height, ", stride ", kernel.stride, ", gain ",
                           fixed(kernel.gain(), 3), ", 8-bit error ", fixed(weights.error, 4))},
         {"For a Coral", compile}});
  }

  std::string kind_;
  std::filesystem::path output_, kernel_file_;
  std::string size_ = "640x480";
  FilterOptions options_;
  double length_ = 9, angle_ = 0, sigma_ = 1, amount_ = 1;
  int factor_ = 2, lobes_ = 3;
  bool keep_gain_ = false, json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_filter_command() { return std::make_unique<MakeFilter>(); }

}  // namespace tpu::ctl
