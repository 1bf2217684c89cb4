#include <cmath>

#include "app/tpuctl/cli/json.h"
#include "app/tpuctl/cli/save.h"
#include "app/tpuctl/cli/text.h"
#include "app/tpuctl/commands/commands.h"
#include "app/tpuctl/filter/filter_model.h"
#include "tpuinfer/error.h"
#include "tpuinfer/file.h"
#include "tpuinfer/model.h"

namespace tpu::ctl {
namespace {

/// The Edge TPU compiler is reported to crash on wider kernels.
constexpr int kWidestCompiled = 27;
constexpr int kLargestFrameSide = 8192;
constexpr size_t kKernelFileBytes = size_t{1} << 20;

enum class Kind { kUnset, kMotionBlur, kLanczos, kGaussian, kSharpen, kKernel };

/// Whether the weights all but cancel, as an edge detector's do, so that their sum means nothing.
bool weights_cancel(const Kernel& kernel) {
  double magnitude = 0;
  for (const double weight : kernel.weights) magnitude += std::abs(weight);
  return std::abs(kernel.gain()) <= 0.05 * magnitude;
}

Json weights_json(const Kernel& kernel) {
  std::vector<Json> rows;
  for (auto row = kernel.weights.begin(); row != kernel.weights.end(); row += kernel.width) {
    rows.push_back(Json::array({row, row + kernel.width}));
  }
  return Json::array(rows);
}

class MakeFilter final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.describe("make-filter", "Write an image-filter model, for the element tpufilter",
                   "Example:\n  tpuctl make-filter motion-blur --length 15 --angle 30 "
                   "--size 640x480 --output blur.tflite");
    flags.choice("KIND", kind_,
                 {{"motion-blur", Kind::kMotionBlur},
                  {"lanczos", Kind::kLanczos},
                  {"gaussian", Kind::kGaussian},
                  {"sharpen", Kind::kSharpen},
                  {"kernel", Kind::kKernel}},
                 "The filter");
    flags.path("--output", "FILE", output_, "The .tflite file to write");
    flags.require("KIND");
    flags.require("--output");
    flags.text("--size", "WxH", size_, "The size of the frames that go in");
    flags.choice("--channels", options_.channels, {{"1", 1}, {"3", 3}}, "Grey or RGB");
    flags.choice("--edges", options_.edges, {{"black", Edges::kBlack}, {"repeat", Edges::kRepeat}},
                 "What lies beyond the frame; black needs only one operator");
    flags.number("--offset", options_.offset, -255, 255, "Added to every pixel");
    flags.toggle("--json", json_, "Report as JSON, with the floating-point kernel");

    flags.group("Filters");
    flags.number("--length", length_, 1, kMaxKernelSide - 1, "motion-blur: the streak, in pixels");
    flags.number("--angle", angle_, -360, 360, "motion-blur: degrees anticlockwise from level");
    flags.number("--factor", factor_, 2, 12, "lanczos: how many times smaller");
    flags.number("--lobes", lobes_, 1, 5, "lanczos: the lobes of its window");
    flags.number("--sigma", sigma_, 0.1, 21, "gaussian, sharpen: the deviation, in pixels");
    flags.number("--amount", amount_, 0, 20, "sharpen: its strength");
    flags.path("--kernel", "FILE", kernel_file_, "kernel: a text file with rows of weights");
    flags.toggle("--keep-gain", keep_gain_, "kernel: do not divide the weights by their sum");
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
      const double value = parse_number(text).value_or(0);
      if (cross == std::string::npos || value < 1 || value > kLargestFrameSide ||
          value != std::floor(value)) {
        throw UsageError(concat("--size is a width and a height up to ", kLargestFrameSide,
                                ", such as 640x480, not '", size_, "'"));
      }
      return static_cast<int>(value);
    };
    options_.width = side(size_.substr(0, cross));
    options_.height = side(size_.substr(cross + 1));

    if ((kind_ == Kind::kKernel) == kernel_file_.empty()) {
      throw UsageError("the filter 'kernel' and --kernel FILE go together");
    }
    if (output_.extension() != ".tflite" || plain_twin_path(output_)) {
      throw UsageError("--output must end in .tflite; the compiler will add _edgetpu to its name");
    }
  }

  Kernel make_kernel() const {
    switch (kind_) {
      case Kind::kMotionBlur:
        return motion_blur(length_, angle_);
      case Kind::kLanczos:
        return lanczos(factor_, lobes_);
      case Kind::kGaussian:
        return gaussian_blur(sigma_);
      case Kind::kSharpen:
        return sharpening(amount_, sigma_);
      default:
        return read_kernel();
    }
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
      return Json::object({{"file", output_.string()},
                           {"input", Json::array_of(graph.input(0).shape)},
                           {"output", Json::array_of(graph.output(0).shape)},
                           {"stride", kernel.stride},
                           {"weight_error", weights.error},
                           {"compile", compile},
                           {"kernel", weights_json(kernel)}})
          .print();
    }
    print_table(
        {{"Wrote", output_},
         {"Takes", describe(graph.input(0))},
         {"Gives", describe(graph.output(0))},
         {"Kernel", concat(kernel.width, "x", kernel.height, ", stride ", kernel.stride, ", gain ",
                           fixed(kernel.gain(), 3), ", 8-bit error ", fixed(weights.error, 4))},
         {"For a Coral", compile}});
  }

  Kind kind_ = Kind::kUnset;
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
