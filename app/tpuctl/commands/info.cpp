#include <algorithm>
#include <map>

#include "app/tpuctl/cli/json.h"
#include "app/tpuctl/cli/text.h"
#include "app/tpuctl/commands/commands.h"
#include "app/tpuctl/inference/host_part.h"
#include "app/tpuctl/inference/model_flags.h"
#include "plugins/vision/decode/host_load.h"

namespace tpu::ctl {
namespace {

/// What bulk transfers reach in practice, in bytes a second.
constexpr double kUsb2Rate = 35e6, kUsb3Rate = 350e6;

struct HostWork {
  explicit HostWork(const Graph& graph) : multiplications(vision::host_multiplications(graph)) {
    for (const int index : host_part(graph).operators) {
      ++operators;
      ++by_name[graph.operators[index].name()];
    }
  }

  int operators = 0;
  std::map<std::string, int> by_name;
  double multiplications;
};

struct Facts {
  const Model& model;
  vision::Interpretation meaning;
  HostWork host;
  ChipTraffic traffic;

  size_t chip_operators() const { return model.graph().operators.size() - host.operators; }
  double rate(double link) const {
    return link / std::max<double>(1, traffic.bytes_per_inference());
  }
  std::string fit() const {
    const auto is_chosen = [&](const auto& choice) { return choice.second == meaning.fit; };
    return std::find_if(kFits.begin(), kFits.end(), is_chosen)->first;
  }
};

std::vector<std::string> warnings_of(const Facts& facts) {
  std::vector<std::string> warnings = facts.meaning.warnings;
  if (!facts.model.compiled()) {
    warnings.emplace_back(
        "this model is not compiled for the Edge TPU, so all of it runs on the host; for a Coral, "
        "use the _edgetpu.tflite file that edgetpu_compiler makes of it");
  }
  return warnings;
}

Json tensors_json(const Graph& graph, const std::vector<int>& indices) {
  std::vector<Json> items;
  for (const int index : indices) {
    const Tensor& tensor = graph.tensors[index];
    items.push_back(
        Json::object({{"name", tensor.name},
                      {"type", to_string(tensor.type)},
                      {"shape", Json::array_of(tensor.shape)},
                      {"bytes", tensor.bytes()},
                      {"scale", tensor.quantized() ? Json(double{tensor.scale()}) : Json()},
                      {"zero_point", tensor.quantized() ? Json(tensor.zero_point()) : Json()}}));
  }
  return Json::array(items);
}

void print_info_json(const Facts& facts) {
  const Graph& graph = facts.model.graph();
  const bool compiled = facts.model.compiled();
  const auto rate = [&](double link) {
    return compiled ? Json::verbatim(fixed(facts.rate(link), 1)) : Json();
  };
  Json::object(
      {{"model", facts.model.name()},
       {"compiled", compiled},
       {"inputs", tensors_json(graph, graph.inputs)},
       {"outputs", tensors_json(graph, graph.outputs)},
       {"task", to_string(facts.meaning.task)},
       {"family", facts.meaning.family},
       {"fit", facts.fit()},
       {"input_meaning", facts.meaning.input},
       {"output_meaning", facts.meaning.output},
       {"labels", facts.meaning.labels},
       {"chip_operators", facts.chip_operators()},
       {"host_operators", Json::object({facts.host.by_name.begin(), facts.host.by_name.end()})},
       {"host_multiplications", Json::verbatim(fixed(facts.host.multiplications, 0))},
       {"cached_bytes", facts.traffic.cached_bytes},
       {"streamed_bytes", facts.traffic.streamed_bytes},
       {"usb_bytes_per_inference", facts.traffic.bytes_per_inference()},
       {"usb2_inferences_per_s", rate(kUsb2Rate)},
       {"usb3_inferences_per_s", rate(kUsb3Rate)},
       {"warnings", Json::array_of(warnings_of(facts))}})
      .print();
}

void add_tensors(Table& rows, std::string_view heading, const Graph& graph,
                 const std::vector<int>& indices) {
  for (size_t i = 0; i < indices.size(); ++i) {
    const Tensor& tensor = graph.tensors[indices[i]];
    std::string text = describe(tensor);
    if (tensor.quantized()) {
      text += concat(", scale ", tensor.scale(), ", zero point ", tensor.zero_point());
    }
    rows.push_back({concat(heading, " ", i), text});
  }
}

std::string describe_host(const HostWork& host) {
  if (host.operators == 0) return "nothing";
  std::vector<std::string> names;
  names.reserve(host.by_name.size());
  for (const auto& [name, count] : host.by_name) {
    names.push_back(count == 1 ? name : concat(name, " x", count));
  }
  if (host.multiplications < 1e5) return join(names, ", ");
  return concat(join(names, ", "), "; ", fixed(host.multiplications / 1e6, 1),
                " million multiplications");
}

void add_traffic(Table& rows, const Facts& facts) {
  const ChipTraffic& traffic = facts.traffic;
  rows.push_back(
      {"Parameters", concat(byte_count(traffic.cached_bytes), " cached on the chip, ",
                            byte_count(traffic.streamed_bytes), " streamed for each inference")});
  rows.push_back(
      {"USB traffic",
       concat(byte_count(traffic.bytes_per_inference()), " for each inference: input ",
              byte_count(traffic.input_bytes), ", output ", byte_count(traffic.output_bytes),
              ", instructions ", byte_count(traffic.instruction_bytes), ", scratch ",
              byte_count(traffic.scratch_bytes))});
  rows.push_back(
      {"Link allows",
       concat(fixed(facts.rate(kUsb2Rate), 1), " a second on USB 2.0 and ",
              fixed(facts.rate(kUsb3Rate), 1), " on USB 3, before the chip's own time")});
}

void print_info_text(const Facts& facts) {
  const Graph& graph = facts.model.graph();
  const vision::Interpretation& meaning = facts.meaning;
  Table rows = {{"Model", facts.model.name()}};
  add_tensors(rows, "Input", graph, graph.inputs);
  add_tensors(rows, "Output", graph, graph.outputs);
  rows.push_back({"Task", concat(to_string(meaning.task),
                                 meaning.family.empty() ? "" : " (" + meaning.family + ")")});
  if (!meaning.input.empty()) rows.push_back({"Takes", meaning.input + "; fit: " + facts.fit()});
  if (!meaning.output.empty()) rows.push_back({"Gives", meaning.output});
  if (meaning.task != vision::Task::kRaw) rows.push_back({"Labels", meaning.labels});
  const size_t on_chip = facts.chip_operators();
  rows.push_back(
      {"On the chip",
       on_chip == 0 ? "nothing" : concat(on_chip, " Edge TPU operator", on_chip == 1 ? "" : "s")});
  rows.push_back({"On the host", describe_host(facts.host)});
  if (facts.model.compiled()) add_traffic(rows, facts);
  for (const std::string& warning : warnings_of(facts)) rows.push_back({"Warning", warning});
  print_table(rows);
}

class Info final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.describe("info", "Describe a model: tensors, task, chip and host work, USB traffic",
                   "It needs no Coral. It ends with status 1 if the model cannot run.");
    flags.toggle("--json", json_, "Print the description as JSON");
    model_.declare_model(flags);
  }

  int run() override {
    const store::FoundModel found = store::find_model(model_.request());
    const Model& model = *found.model;
    const vision::Analyzer analyzer(model, model_.analyzer_options(found.labels_file));
    (json_ ? print_info_json : print_info_text)(
        {model, analyzer.interpretation(), HostWork(model.graph()), model.chip_traffic()});
    check_host_operators(model.graph());
    return 0;
  }

 private:
  ModelFlags model_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> info_command() { return std::make_unique<Info>(); }

}  // namespace tpu::ctl
