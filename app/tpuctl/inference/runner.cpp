#include "app/tpuctl/inference/runner.h"

#include "app/tpuctl/cli/text.h"
#include "tpuinfer/file.h"
#include "tpuinfer/limits.h"

namespace tpu::ctl {

Runner::Runner(const ModelFlags& flags)
    : open_(store::open_model(flags.request())),
      analyzer_(open_.session->model(), flags.analyzer_options(open_.labels_file)),
      settings_(flags.decode_settings(analyzer_)) {
  for (const std::string& warning : analyzer_.interpretation().warnings) print_warning(warning);
}

Input Runner::zero_input() const {
  Input input;
  for (const int index : graph().inputs) input.tensors.emplace_back(graph().tensors[index].bytes());
  if (input.tensors.size() == 1 && graph().input(0).shape.size() == 4) {
    const Shape& shape = graph().input(0).shape;
    const bool planar = shape[1] <= 3 && shape[3] > 3;
    input.height = shape[planar ? 2 : 1];
    input.width = shape[planar ? 3 : 2];
  }
  return input;
}

Input Runner::input_from_files(const std::vector<std::string>& paths) const {
  Input input = zero_input();
  if (paths.size() != input.tensors.size()) {
    std::vector<std::string> wanted;
    wanted.reserve(graph().inputs.size());
    for (const int index : graph().inputs) wanted.push_back(describe(graph().tensors[index]));
    fail(ErrorCode::kInvalidArgument, "the model needs ", wanted.size(), " --tensor, not ",
         paths.size(), ": give one for each of ", join(wanted, ", "));
  }
  for (size_t i = 0; i < paths.size(); ++i) {
    const Tensor& tensor = graph().input(i);
    input.tensors[i] = read_file(paths[i], "tensor", limits::kTensorBytes);
    if (input.tensors[i].size() != tensor.bytes()) {
      fail(ErrorCode::kInvalidArgument, "the tensor ", paths[i], " has ", input.tensors[i].size(),
           " bytes, but the input ", describe(tensor), " takes ", tensor.bytes(),
           "; give its bare bytes in row-major order, or a picture without --tensor");
    }
  }
  return input;
}

Input Runner::input_from_picture(Picture& picture) const {
  const vision::Frame frame = picture.frame();
  vision::Scaler scaler = analyzer_.make_scaler(frame.format, /*flipped=*/false);
  Input input{zero_input().tensors, picture.width, picture.height, scaler.placement()};
  scaler.scale(frame, input.tensors[0]);
  return input;
}

Slot Runner::infer(const Input& input) {
  const std::vector<ByteView> views(input.tensors.begin(), input.tensors.end());
  return session().run(views);
}

vision::Result Runner::decode(Slot& slot, const Input& input) {
  vision::Result result = analyzer_.decode(slot, input.placement, settings_);
  result.width = input.width;
  result.height = input.height;
  result.backend = session().backend();
  result.inference_ms = std::chrono::duration<double, std::milli>(slot.busy_time()).count();
  return result;
}

}  // namespace tpu::ctl
