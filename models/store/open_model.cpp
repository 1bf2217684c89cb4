#include "models/store/open_model.h"

#include "models/store/catalogue.h"
#include "models/store/installed.h"
#include "models/store/tuning.h"
#include "tpuinfer/libusb_bus.h"

namespace tpu::store {
namespace {

namespace fs = std::filesystem;

/// The catalogue's labels for an entry: installed, or else in one of the `nearby` folders.
fs::path find_labels(const Entry& entry, const std::vector<fs::path>& nearby) {
  const CatalogueFile* labels = entry.file(Role::kLabels);
  if (!labels) return {};
  auto found = find_in(search_folders(), *labels);
  if (!found) found = find_in(nearby, *labels);
  return found ? found->path : fs::path();
}

/// The labels of the catalogue entry whose content a model has, under whatever name.
fs::path labels_by_content(const Model& model) {
  const fs::path folder = model.path().parent_path();
  for (const Entry& entry : catalogue()) {
    for (const CatalogueFile& file : entry.files) {
      if (file.size != model.bytes().size()) continue;
      // Hashing megabytes is the dear part, so it comes last.
      fs::path labels = find_labels(entry, {folder, folder / "labels", folder / "../labels"});
      if (!labels.empty() && file.matches(model.bytes())) return labels;
    }
  }
  return {};
}

FoundModel find_in_catalogue(const Match& match, Backend backend) {
  const Entry& entry = *match.entry;
  Role role = match.file ? match.file->role : Role::kCompiled;
  if (!entry.file(role) || (role != Role::kCompiled && role != Role::kPlain)) {
    fail(ErrorCode::kInvalidArgument, "'", match.file ? match.file->name() : entry.name,
         "' is in the catalogue, but is not a model; `tpuctl fetch --list` shows the models");
  }
  if (backend == Backend::kCpu && entry.file(Role::kPlain)) role = Role::kPlain;

  FoundModel found{load_installed(entry, role), find_labels(entry, {})};
  if (backend == Backend::kSim && role == Role::kCompiled && entry.file(Role::kPlain)) {
    found.plain_twin = load_installed(entry, Role::kPlain);
  }
  return found;
}

FoundModel find_default(Backend backend) try {
  return find_in_catalogue(look_up(kDefaultDetectorEntry), backend);
} catch (const Error& error) {
  if (error.code() != ErrorCode::kNotFound) throw;
  const std::string reason = concat("no model was named, and the default detector ", error.what());
  // The built-in model is not compiled, so it cannot serve one who insists on a Coral.
  if (backend == Backend::kUsb) fail(ErrorCode::kNotFound, reason, ", or name a model file");
  return {.model = builtin_model(), .why_builtin = reason};
}

FoundModel find_named(const std::string& name, Backend backend) {
  std::error_code ignored;
  const fs::file_status status = fs::status(name, ignored);
  if (!fs::exists(status) || fs::is_directory(status)) {
    if (name == kBuiltinName) return {builtin_model()};
    if (const Match match = look_up(name); match.entry) return find_in_catalogue(match, backend);
  }
  if (!fs::exists(status) && name.find_first_of("/.") == std::string::npos) {
    fail(ErrorCode::kNotFound, "the model '", name,
         "' is neither a file nor in the catalogue, which has ", catalogue_names(),
         "; the built-in model is '", kBuiltinName, "'");
  }
  ModelPtr model = Model::load(name);
  return {model, labels_by_content(*model)};
}

}  // namespace

ModelPtr load_installed(const Entry& entry, Role role) {
  InstalledFile file = read_installed(entry, role);
  return Model::from_bytes(std::move(file.content), file.path.filename());
}

FoundModel find_model(const ModelRequest& request) {
  const Backend backend = request.session.backend;
  if (request.model.empty() && !request.segments.empty()) {
    fail(ErrorCode::kInvalidArgument,
         "`segments` holds the further files of a split model; give the first as `model`");
  }
  FoundModel found =
      request.model.empty() ? find_default(backend) : find_named(request.model, backend);
  if (request.segments.empty()) return found;

  std::vector<ModelPtr> segments = {found.model};
  for (const std::string& path : request.segments) segments.push_back(Model::load(path));
  return {Model::join(segments)};
}

OpenModel open_model(const ModelRequest& request) {
  ModelRequest settled = request;
  SessionOptions& options = settled.session;
  // Each further segment may have a Coral of its own, and a frame on it.
  options.slots += static_cast<int>(request.segments.size());
  if (!options.bus) options.bus = usb::libusb_bus();
  if (!options.on_warning) options.on_warning = [](const std::string&) {};
  if (request.follow_tuning) options.tuning = stored_tuning();
  options.firmware = [file = request.firmware, warn = options.on_warning] {
    return load_firmware(file, warn);
  };

  const bool on_twin =
      request.model.empty() && options.backend == Backend::kAuto && options.bus->list().empty();
  if (on_twin) options.backend = Backend::kCpu;
  const FoundModel found = find_model(settled);
  if (!found.why_builtin.empty()) {
    if (options.backend == Backend::kAuto) options.backend = Backend::kCpu;
    options.on_warning(
        concat("using the built-in model", options.backend == Backend::kCpu ? " on the CPU" : "",
               ", which knows only the flight that tpudemosrc renders: ", found.why_builtin,
               " to find the 80 everyday objects of COCO"));
  } else if (on_twin) {
    options.on_warning(
        "no Coral is plugged in, so the default detector runs on the CPU, which is much slower; "
        "backend=usb insists on a Coral");
  }
  if (found.plain_twin) options.plain_twin = found.plain_twin;
  return {std::make_unique<Session>(found.model, options), found.labels_file};
}

}  // namespace tpu::store
