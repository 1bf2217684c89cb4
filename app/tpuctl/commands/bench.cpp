#include <chrono>
#include <ctime>

#include "app/tpuctl/cli/json.h"
#include "app/tpuctl/cli/text.h"
#include "app/tpuctl/commands/commands.h"
#include "app/tpuctl/inference/report.h"
#include "app/tpuctl/inference/runner.h"

namespace tpu::ctl {
namespace {

/// The session times out a silent Coral long before this.
constexpr std::chrono::seconds kLongestWait(120);

/// Seconds on the wall, and of CPU on all threads.
struct Times {
  double wall = 0, cpu = 0;

  static Times now() {
    timespec used{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now().time_since_epoch();
    return {wall.count(), static_cast<double>(used.tv_sec) + used.tv_nsec * 1e-9};
  }
};

vision::Result run_alone(Runner& runner, const Input& input) {
  Slot slot = runner.infer(input);
  return runner.decode(slot, input);
}

/// As in the element, one slot is on the wire and one waits behind it while a third is decoded.
vision::Result run_pipelined(Runner& runner, const Input& input, int count) {
  Session& session = runner.session();
  vision::Result result;
  for (int submitted = 0, decoded = 0; decoded < count; ++decoded) {
    for (; submitted < count; ++submitted) {
      std::optional<Slot> slot = session.try_acquire();
      if (!slot) break;
      for (size_t i = 0; i < input.tensors.size(); ++i) slot->set_input(i, input.tensors[i]);
      session.submit(std::move(*slot));
    }
    std::optional<Slot> done = session.collect(kLongestWait);
    if (!done) fail(ErrorCode::kDeviceFault, "no result came in ", kLongestWait.count(), " s");
    if (const Error* error = done->error()) throw Error(*error);
    result = runner.decode(*done, input);
  }
  return result;
}

class Bench final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.describe("bench", "Time a model from input tensor to decoded result",
                   "Decoding costs more when there is something to find, so give a real input.");
    model_.declare_model(flags);
    model_.declare_device(flags);
    model_.declare_results(flags);
    flags.group("Input and output");
    flags.path("IMAGE", "", image_, "A JPEG or PNG file, scaled once; with no input, zeros");
    flags.list("--tensor", "FILE", tensors_, "The bare bytes of an input; repeat it for each");
    flags.number("--count", count_, 1, 1e9, "How many inferences to time, after the first");
    flags.toggle("--json", json_, "Print the figures as JSON");
  }

  int run() override {
    if (!tensors_.empty() && !image_.empty()) {
      throw UsageError("give a picture or --tensor, not both");
    }
    const Times start = Times::now();
    Runner runner(model_);
    const Input input = make_input(runner);
    run_alone(runner, input);
    const Times first = Times::now();
    const vision::Result result = run_pipelined(runner, input, count_);
    const Times end = Times::now();

    // Loading the program came before `start`, and only its CPU time is known.
    const double first_result_s = start.cpu + first.wall - start.wall;
    const Times mean{(end.wall - first.wall) / count_, (end.cpu - first.cpu) / count_};
    report(runner.session(), first_result_s, mean, result);
    return 0;
  }

 private:
  Input make_input(const Runner& runner) const {
    if (!tensors_.empty()) return runner.input_from_files(tensors_);
    if (image_.empty()) return runner.zero_input();
    Picture picture = read_picture(image_);
    return runner.input_from_picture(picture);
  }

  void report(const Session& session, double first_result_s, const Times& mean,
              const vision::Result& result) const {
    const bool linked = session.backend() == Backend::kUsb;
    const std::string_view link = usb::to_string(session.stats().speed);
    if (json_) {
      return Json::object({{"model", session.model().name()},
                           {"backend", to_string(session.backend())},
                           {"link", linked ? Json(link) : Json()},
                           {"count", count_},
                           {"first_result_s", Json::verbatim(fixed(first_result_s, 4))},
                           {"wall_us", Json::verbatim(fixed(mean.wall * 1e6, 2))},
                           {"cpu_us", Json::verbatim(fixed(mean.cpu * 1e6, 2))},
                           {"inferences_per_s", Json::verbatim(fixed(1 / mean.wall, 2))},
                           {"result", Json::verbatim(to_json(result))}})
          .print();
    }
    print_table({
        {"Model", session.model().name()},
        {"Runs on", concat(describe(session.backend()), linked ? concat(", ", link) : "")},
        {"First result", fixed(first_result_s, 3) + " s after the program started"},
        {"Inference", concat(fixed(mean.wall * 1e3, 3), " ms, or ", fixed(1 / mean.wall, 1),
                             " a second (mean of ", count_, ")")},
        {"Host CPU", fixed(mean.cpu * 1e3, 3) + " ms for each, on all threads"},
    });
    if (session.backend() == Backend::kSim) {
      print_warning("the simulated Coral computes on this CPU, so these are not a Coral's times");
    }
  }

  ModelFlags model_;
  std::filesystem::path image_;
  std::vector<std::string> tensors_;
  int count_ = 100;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> bench_command() { return std::make_unique<Bench>(); }

}  // namespace tpu::ctl
