#include "app/tpuctl/download/retrained.h"

#include "app/tpuctl/download/difference.h"
#include "driver/model/graft/graft.h"
#include "models/store/open_model.h"
#include "tpuinfer/error.h"
#include "tpuinfer/file.h"
#include "tpuinfer/limits.h"

namespace tpu::ctl {
namespace {

using store::Role;

Bytes retrained_file(ByteView original, const std::filesystem::path& difference) try {
  return apply_difference(original, read_file(difference, "difference", limits::kModelBytes));
} catch (const Error& error) {
  fail(error.code(), "cannot build it from ", difference.filename().string(), ": ", error.what(),
       "; install tpuinfer again");
}

Json pinned_file(std::string_view role, const std::string& name, ByteView content) {
  return {
      {"role", role}, {"name", name}, {"size", content.size()}, {"sha256", store::sha256(content)}};
}

}  // namespace

Source retrained_source(const store::Entry& entry, const std::filesystem::path& differences) {
  return [&entry, differences](const store::CatalogueFile& file, const Progress&) {
    const store::Entry& base = store::entry_named(entry.base);
    const std::filesystem::path difference = differences / concat(entry.name, ".difference");
    const ModelPtr twin = store::load_installed(base, Role::kPlain);
    Obtained obtained{retrained_file(twin->bytes(), difference),
                      concat(base.name, " and ", difference.string())};
    if (file.role == Role::kCompiled) {
      const ModelPtr plain = Model::from_bytes(std::move(obtained.content), concat(entry.name));
      const ModelPtr compiled = store::load_installed(base, Role::kCompiled);
      obtained.content = graft::make_graft(*plain, {*compiled, *twin}).file;
    }
    if (!file.matches(obtained.content)) {
      fail(ErrorCode::kBadModel, "what was built from ", obtained.origin,
           " has the wrong SHA-256 hash, and was thrown away; install tpuinfer again");
    }
    return obtained;
  };
}

Json catalogue_entry(const std::string& name, ByteView plain, ByteView graft,
                     const Model& compiled_template, const Model& twin) {
  for (const store::Entry& base : store::catalogue()) {
    const auto holds = [&](Role role, const Model& model) {
      return base.file(role) && base.file(role)->matches(model.bytes());
    };
    if (!base.base.empty() || !holds(Role::kCompiled, compiled_template) ||
        !holds(Role::kPlain, twin))
      continue;
    return {{"name", name},
            {"base", base.name},
            {"files", Json::array({pinned_file("compiled", name + "_edgetpu.tflite", graft),
                                   pinned_file("plain", name + ".tflite", plain)})}};
  }
  fail(ErrorCode::kInvalidArgument, "a difference needs a template that `tpuctl fetch` downloads, ",
       "such as ", store::kDefaultDetectorEntry, ", and '", compiled_template.name(), "' is none");
}

}  // namespace tpu::ctl
