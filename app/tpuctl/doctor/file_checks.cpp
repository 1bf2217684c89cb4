#include <sys/stat.h>

#include "app/common/service.h"
#include "app/tpuctl/cli/text.h"
#include "app/tpuctl/doctor/checks.h"
#include "driver/runtime/run_plan.h"
#include "models/store/catalogue.h"
#include "models/store/installed.h"

namespace tpu::ctl {
namespace {

namespace fs = std::filesystem;

/// The service's unit hides these folders from it, whatever their modes.
bool hidden_from_service(const fs::path& file, const Computer& computer) {
  const auto holds = [&](const char* folder) {
    return file.string().starts_with(computer.locate(folder).string());
  };
  return holds("/home/") || holds("/root/") || holds("/tmp/") || holds("/var/tmp/");
}

/// The first folder on the way to a file, or the file itself, whose mode shuts the user out.
fs::path first_barrier(const fs::path& file, const ServiceUser& user) {
  fs::path reached;
  for (const fs::path& part : file) {
    reached /= part;
    struct stat status {};
    if (stat(reached.c_str(), &status) != 0) return reached;
    const int shift = status.st_uid == user.id ? 6 : user.groups.contains(status.st_gid) ? 3 : 0;
    if ((status.st_mode >> shift & (S_ISDIR(status.st_mode) ? S_IXOTH : S_IROTH)) == 0) {
      return reached;
    }
  }
  return {};
}

/// `given` is a file of the user's own; if it is empty, the catalogue's file is meant.
Finding service_access(const Computer& computer, const ServiceUser& user, std::string_view what,
                       fs::path given, const store::Match& match, store::Role role) {
  if (given.empty()) {
    const store::CatalogueFile* file = match.file ? match.file : match.entry->file(role);
    const auto found = file ? store::find_in(store::system_folders(), *file) : std::nullopt;
    if (!found) {
      return {"service", Verdict::kProblem,
              concat("the ", what, " is not in ", store::system_folders().front().string(),
                     ", where the user ", kServiceUser, " looks"),
              concat("run `sudo tpuctl fetch ", match.entry->name, "`")};
    }
    given = found->path;
  }
  std::error_code ignored;
  const fs::path real = fs::weakly_canonical(fs::absolute(given, ignored), ignored);
  const auto says = [&](const char* can) {
    return concat("the user ", kServiceUser, " ", can, " read the ", what, " ", given.string());
  };
  const std::string copy = concat("copy it to ", store::kSystemFolder);
  if (hidden_from_service(real, computer)) {
    return {"service", Verdict::kProblem, says("cannot"),
            copy + ", as the service sees no home or temporary folder"};
  }
  const fs::path barrier = first_barrier(real, user);
  if (barrier.empty()) return {"service", Verdict::kOk, says("can")};
  return {"service", Verdict::kProblem, says("cannot"),
          copy + ", or run `sudo chmod o+rX " + shell_word(barrier) + "`"};
}

void check_service(Findings& findings, const Computer& computer,
                   const store::ModelRequest& request) {
  const std::optional<ServiceUser> user = find_service_user(computer);
  if (!user) {
    findings.push_back(
        {"service", Verdict::kOk, concat("not set up: there is no user ", kServiceUser)});
    return;
  }
  const auto report = [&](Finding finding) {
    // The package makes the user for everyone, also for those who never enable the service.
    if (finding.verdict == Verdict::kProblem && !is_service_enabled(computer)) {
      finding.verdict = Verdict::kNote;
    }
    findings.push_back(std::move(finding));
  };
  report(service_access(computer, *user, "firmware", request.firmware,
                        store::look_up(store::kFirmwareEntry), store::Role::kFirmware));
  std::error_code ignored;
  const bool is_file = fs::is_regular_file(request.model, ignored);
  if (!is_file && request.model == store::kBuiltinName) return;  // it is inside the plugin
  const store::Match match =
      store::look_up(request.model.empty() ? store::kDefaultDetectorEntry : request.model);
  const bool named = match.entry && !is_file;
  report(service_access(computer, *user, "model", named ? "" : request.model, match,
                        store::Role::kCompiled));
}

Finding check_firmware(const fs::path& file) try {
  Finding finding{"firmware", Verdict::kOk, "its hash is the catalogue's"};
  store::load_firmware(file, [&](const std::string& warning) {
    finding = {"firmware", Verdict::kNote, warning, "`tpuctl fetch firmware` installs Google's"};
  });
  return finding;
} catch (const Error& error) {
  return {"firmware", Verdict::kProblem, "a Coral cannot start", error.what()};
}

Finding check_model(const store::ModelRequest& request) try {
  const store::FoundModel found = store::find_model(request);
  if (!found.why_builtin.empty()) {
    return {"model", Verdict::kProblem, "there is only the built-in model, for the demo flight",
            found.why_builtin};
  }
  const ModelPtr& model = found.model;
  const runtime::RunPlan plan(model->graph(), Kernels::kReference);  // throws as a session would
  if (model->compiled()) return {"model", Verdict::kOk, model->name()};
  return {"model", Verdict::kNote, model->name() + " is not compiled, so it runs on the CPU",
          "use the _edgetpu.tflite file that edgetpu_compiler makes of it"};
} catch (const Error& error) {
  return {"model", Verdict::kProblem, "it cannot be loaded", error.what()};
}

}  // namespace

void check_files(Findings& findings, const Computer& computer, const store::ModelRequest& request) {
  findings.push_back(check_firmware(request.firmware));
  findings.push_back(check_model(request));
  check_service(findings, computer, request);
}

}  // namespace tpu::ctl
