#include <algorithm>
#include <cmath>

#include "app/tpuctl/cli/signals.h"
#include "app/tpuctl/cli/text.h"
#include "app/tpuctl/doctor/checks.h"
#include "app/tpuctl/inference/rich_input.h"
#include "driver/model/graft/chip_part.h"
#include "models/store/installed.h"
#include "tpuinfer/host_graph.h"

namespace tpu::ctl {
namespace {

/// A Coral need not round as the CPU does, and a deep network magnifies that. docs/tpuctl.md has
/// the measurements behind these: a share of the output's own spread, and at least one step.
constexpr double kGraftShare = 0.25, kGraftSteps = 1;

/// Root mean squares over a tensor, in steps of its quantisation.
struct Deviation {
  double found = 0, allowed = kGraftSteps;

  double share() const { return found / allowed; }
};

Deviation deviation_of(ByteView chip, ByteView twin, DataType type) {
  const auto value = [flip = type == DataType::kInt8 ? 0x80 : 0](uint8_t byte) {
    return static_cast<double>(byte ^ flip);
  };
  double errors = 0, sum = 0, squares = 0;
  for (size_t at = 0; at < twin.size(); ++at) {
    errors += std::pow(value(chip[at]) - value(twin[at]), 2);
    sum += value(twin[at]);
    squares += std::pow(value(twin[at]), 2);
  }
  const auto count = static_cast<double>(twin.size());
  const double spread = std::sqrt(std::max(0.0, squares / count - std::pow(sum / count, 2)));
  return {std::sqrt(errors / count), std::max(kGraftSteps, kGraftShare * spread)};
}

/// Of the chip's own outputs, as a detector's last step would hide small faults and magnify others.
Deviation worst_deviation(Session& coral, const Model& twin) {
  const Graph& graph = coral.model().graph();
  const Operator& chip = *std::ranges::find_if(graph.operators, &Operator::on_chip);
  Graph part = twin.graph();
  part.outputs.clear();
  for (const int output : chip.outputs)
    part.outputs.push_back(graft::tensor_named(part, graph.tensors[output].name));
  HostGraph host(part);

  std::minstd_rand random(1);
  const Bytes input = rich_input(graph.input(0).bytes(), random);
  Slot slot = coral.run(input);
  std::ranges::copy(input, host.tensor(part.inputs[0]).begin());
  host.run();
  Deviation worst;
  for (size_t at = 0; at < chip.outputs.size(); ++at) {
    const Deviation one = deviation_of(slot.tensor(chip.outputs[at]), host.tensor(part.outputs[at]),
                                       part.output(at).type);
    if (one.share() >= worst.share()) worst = one;
  }
  return worst;
}

Finding test_graft(const store::Entry& entry, store::ModelRequest request) try {
  const ModelPtr twin = store::load_installed(entry, store::Role::kPlain);
  request.model = store::read_installed(entry, store::Role::kCompiled).path;
  request.session.backend = Backend::kUsb;
  const PostponedSignals postponed;
  const store::OpenModel open = store::open_model(request);
  const Deviation deviation = worst_deviation(*open.session, *twin);
  const std::string detail = concat(
      entry.name, " on ", to_string(open.session->backend()), ":", open.session->stats().port,
      " differs from its twin on the CPU by ", fixed(deviation.found, 1), " steps, where ",
      fixed(deviation.allowed, 1), " are allowed");
  if (deviation.share() <= 1) return {"graft", Verdict::kOk, detail};
  return {"graft", Verdict::kProblem, detail,
          concat("do not rely on ", entry.name, ": use ", entry.base,
                 ", and if the self-test above passes, please report this")};
} catch (const Error& error) {
  return {"graft", Verdict::kProblem, concat(entry.name, " could not run"), error.what()};
}

}  // namespace

void check_grafts(Findings& findings, const store::ModelRequest& request,
                  const std::vector<store::Entry>& catalogue) {
  std::vector<std::string> absent;
  bool tested = false;
  for (const store::Entry& entry : catalogue) {
    if (entry.base.empty()) continue;
    if (store::find_in(store::search_folders(), *entry.file(store::Role::kCompiled))) {
      findings.push_back(test_graft(entry, request));
      tested = true;
    } else {
      absent.push_back(concat("`tpuctl fetch ", entry.name, "`"));
    }
  }
  if (tested || absent.empty()) return;
  findings.push_back({"graft", Verdict::kNote,
                      "no retrained model is installed, so none was tested",
                      "run " + join(absent, " or ")});
}

}  // namespace tpu::ctl
