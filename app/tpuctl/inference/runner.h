#pragma once

#include "app/tpuctl/inference/model_flags.h"
#include "app/tpuctl/picture/picture.h"

namespace tpu::ctl {

/// One ordinary tensor for each of a model's inputs, and the picture that they stand for.
struct Input {
  std::vector<Bytes> tensors;
  int width = 0, height = 0;
  vision::Placement placement;
};

/// An open model with its decoder: what `run` and `bench` share. Its functions throw Error.
class Runner {
 public:
  explicit Runner(const ModelFlags& flags);

  Session& session() { return *open_.session; }
  const Graph& graph() const { return open_.session->model().graph(); }

  Input zero_input() const;
  Input input_from_files(const std::vector<std::string>& paths) const;
  Input input_from_picture(Picture& picture) const;

  /// One inference, with no other in flight.
  Slot infer(const Input& input);
  vision::Result decode(Slot& slot, const Input& input);

 private:
  store::OpenModel open_;
  vision::Analyzer analyzer_;
  vision::DecodeSettings settings_;
};

}  // namespace tpu::ctl
