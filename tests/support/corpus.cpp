#include "tests/support/corpus.h"

#include <cstdlib>

#include "tpuinfer/file.h"
#include "tpuinfer/limits.h"

namespace tpu::test {

std::filesystem::path corpus_path(const std::string& relative) {
  const char* chosen = std::getenv("TPUINFER_CORPUS");
  return std::filesystem::path(chosen && *chosen ? chosen : TPUINFER_DEFAULT_CORPUS) / relative;
}

Bytes corpus_bytes(const std::string& relative) {
  return read_file(corpus_path(relative), "corpus file", limits::kModelBytes);
}

ModelPtr corpus_model(const std::string& name) {
  return Model::load(corpus_path("models/" + name + ".tflite"));
}

bool corpus_present() {
  if (std::filesystem::is_directory(corpus_path("models"))) return true;
  const char* ci = std::getenv("CI");
  if (ci && std::string_view(ci) == "true")
    ADD_FAILURE() << "CI needs the corpus at " << corpus_path();
  return false;
}

}  // namespace tpu::test
