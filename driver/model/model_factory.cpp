#include "driver/model/model_factory.h"

#include "driver/model/tflite_reader.h"
#include "tpuinfer/error.h"
#include "tpuinfer/limits.h"

namespace tpu {

std::shared_ptr<Model> ModelFactory::parse(Bytes bytes, std::string name) {
  std::shared_ptr<Model> model(new Model);
  model->name_ = std::move(name);
  model->bytes_ = std::move(bytes);
  try {
    if (model->bytes_.size() > limits::kModelBytes)
      fail(ErrorCode::kUnsupported, "it is larger than the limit of ", limits::kModelBytes,
           " bytes");
    TfliteContent content = read_tflite(model->bytes_);
    model->graph_ = std::move(content.graph);
    model->metadata_ = std::move(content.metadata);
    model->aligned_constants_ = std::move(content.aligned_constants);
  } catch (const Error& error) {
    fail(error.code(), "cannot use model '", model->name_, "': ", error.what(),
         error.code() == ErrorCode::kBadModel ? "; download or export it again" : "");
  }
  return model;
}

ModelPtr ModelFactory::wrap(const ModelPtr& plain, Bytes packaged) {
  const std::shared_ptr<Model> model = parse(std::move(packaged), plain->name());
  model->path_ = plain->path();
  model->metadata_ = plain->metadata();
  model->wrapped_ = plain;
  return model;
}

}  // namespace tpu
