#include "driver/model/graft/graft.h"

#include <iomanip>

#include "app/tpuctl/cli/json.h"
#include "app/tpuctl/cli/save.h"
#include "app/tpuctl/commands/commands.h"
#include "app/tpuctl/download/difference.h"
#include "app/tpuctl/download/retrained.h"
#include "driver/runtime/run_plan.h"
#include "models/store/open_model.h"

namespace tpu::ctl {
namespace {

class GraftCommand final : public Command {
 public:
  void declare(CLI::App& command) override {
    command.name("graft")->description(
        "Put a retrained model's weights into a compiled one, with no compiler");
    command.footer(
        "On the chip, PLAIN must keep the template's graph, options, scales and zero points.\n"
        "No graft has yet run on a real Coral.\n\n"
        "Example:\n  tpuctl graft deer.tflite --template ssd-mobilenet-v2 "
        "--output deer_edgetpu.tflite");
    command.add_option("PLAIN", plain_, "The retrained .tflite file")->type_name("")->required();
    command
        .add_option("--template", template_,
                    "A catalogue name, or X_edgetpu.tflite with its X.tflite beside it")
        ->type_name("COMPILED")
        ->required();
    command.add_option("--output", output_, "The compiled file to write")
        ->type_name("FILE")
        ->required();
    command
        .add_option("--difference", difference_,
                    "Also write this NAME.difference, and print its catalogue entry")
        ->type_name("FILE");
    command.add_flag("--json", json_, "Report as JSON");
  }

  int run() override {
    if (!difference_.empty() && difference_.extension() != ".difference") {
      throw CLI::ValidationError("--difference must end in .difference");
    }
    const ModelPtr plain = Model::load(plain_);
    const store::FoundModel found =
        store::find_model({.model = template_, .session = {.backend = Backend::kSim}});
    const ModelPtr twin = found.plain_twin ? found.plain_twin : twin_beside(found.model);
    for (const ModelPtr& input : {plain, found.model, twin}) {
      if (std::error_code ignored; std::filesystem::equivalent(input->path(), output_, ignored)) {
        throw CLI::ValidationError(concat("--output would overwrite ", input->path().string()));
      }
    }

    const graft::Graft graft = graft::make_graft(*plain, {*found.model, *twin});
    check_host_part(graft.file);
    Json report = {{"file", output_.string()},
                   {"layers", graft.layers},
                   {"changed_layers", graft.changed_layers},
                   {"token", concat(std::hex, std::setfill('0'), std::setw(16), graft.token)}};
    if (!difference_.empty()) {
      report["entry"] =
          catalogue_entry(difference_.stem(), plain->bytes(), graft.file, *found.model, *twin);
      const Bytes difference = make_difference(*twin, *plain);
      save_file(difference_, difference);
      report["difference_bytes"] = difference.size();
    }
    save_file(output_, graft.file);
    json_ ? print_json(report) : print_text(report);
    return 0;
  }

 private:
  static ModelPtr twin_beside(const ModelPtr& compiled) {
    if (!compiled->compiled()) return compiled;  // which the graft refuses
    const std::optional<std::filesystem::path> path = plain_twin_path(compiled->path());
    if (std::error_code ignored; !path || !std::filesystem::exists(*path, ignored)) {
      fail(ErrorCode::kNotFound, "the template '", compiled->name(),
           "' needs the plain model that it was compiled from; ",
           path ? concat("put that at '", path->string(), "'")
                : "name the pair X.tflite and X_edgetpu.tflite");
    }
    return Model::load(*path);
  }

  void check_host_part(const Bytes& file) const try {
    const ModelPtr model = Model::from_bytes(file, output_.filename());
    const runtime::RunPlan plan(model->graph(), Kernels::kReference);  // throws as a session would
  } catch (const Error& error) {
    fail(error.code(), "the host could not run its part of ", plain_.string(), ": ", error.what());
  }

  void print_text(const Json& report) const {
    Table rows = {{"Wrote", output_},
                  {"Layers", concat(report["changed_layers"], " of the chip's ", report["layers"],
                                    " have new weights")},
                  {"Token", report["token"].get<std::string>()}};
    if (difference_.empty()) return print_table(rows);
    rows.push_back(
        {"Difference", concat(difference_.string(), " (",
                              byte_count(report["difference_bytes"].get<size_t>()), ")")});
    print_table(rows);
    std::cout << "\nIts entry in models/catalogue.json, which also needs a summary and a licence:\n"
              << report["entry"].dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
  }

  std::filesystem::path plain_, output_, difference_;
  std::string template_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> graft_command() { return std::make_unique<GraftCommand>(); }

}  // namespace tpu::ctl
