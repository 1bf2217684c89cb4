#include <unistd.h>

#include <set>

#include "models/store/installed.h"
#include "models/store/open_model.h"
#include "tests/support/corpus.h"
#include "tests/support/errors.h"
#include "tests/support/scoped_variable.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/tiny_models.h"
#include "tpuinfer/file.h"

namespace tpu::store {
namespace {

namespace fs = std::filesystem;
using test::fails_with;

const std::string kSsd = "mobilenet_ssd_v2_coco_quant_postprocess";
const Bytes kAbc = {'a', 'b', 'c'};
constexpr std::string_view kAbcHash =
    "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

struct EmptyBus : usb::Bus {
  std::vector<usb::DeviceInfo> list() override { return {}; }
  std::unique_ptr<usb::Connection> open(const std::string&) override {
    fail(ErrorCode::kDeviceAbsent, "absent");
  }
};

class Store : public ::testing::Test {
 protected:
  void install(const std::string& corpus_file) {
    fs::create_symlink(test::corpus_path(corpus_file), store_ / fs::path(corpus_file).filename());
  }
  void install_detector() {
    install("models/" + kSsd + ".tflite");
    install("models/" + kSsd + "_edgetpu.tflite");
    install("labels/coco_labels.txt");
  }
  ModelRequest request(const std::string& model, Backend backend = Backend::kAuto) {
    return {
        .model = model,
        .session = {.backend = backend, .bus = std::make_shared<EmptyBus>(), .on_warning = warn_}};
  }

  test::ScratchFolder store_, elsewhere_;
  test::ScopedVariable only_{"TPUINFER_STORE", store_.path()};
  std::vector<std::string> warnings_;
  std::function<void(const std::string&)> warn_ = [this](auto& text) { warnings_.push_back(text); };
};

TEST(Catalogue, PinsEveryFileUnderItsOwnName) {
  std::set<std::string_view> names;
  for (const Entry& entry : catalogue()) {
    EXPECT_TRUE(names.insert(entry.name).second) << entry.name;
    const bool downloaded = entry.base.empty();
    if (downloaded) {
      EXPECT_EQ(entry.licence, "Apache-2.0");
    } else {
      EXPECT_NE(entry.licence, "");
      EXPECT_EQ(entry_named(entry.base).base, "");
    }
    for (const CatalogueFile& file : entry.files) {
      EXPECT_TRUE(names.insert(file.name()).second) << file.name();
      EXPECT_EQ(file.url.starts_with("https://"), downloaded);
      EXPECT_EQ(file.sha256.size(), 64U);
      EXPECT_EQ(look_up(file.name()).file, &file);
    }
  }
  for (const auto name : {kFirmwareEntry, kDefaultDetectorEntry, kSelfTestEntry}) {
    EXPECT_TRUE(names.contains(name));
  }
}

TEST(Catalogue, MatchesByHashAndNotBySize) {
  const CatalogueFile file{Role::kLabels, "https://example.org/abc.txt", 3, kAbcHash};
  EXPECT_TRUE(file.matches(kAbc));
  EXPECT_FALSE(file.matches(Bytes{'a', 'b', 'd'}));
}

TEST(Folders, FollowTheEnvironment) {
  const test::ScopedVariable only("TPUINFER_STORE", ""), home("HOME", "/home/pilot");
  const test::ScopedVariable data("XDG_DATA_HOME", "/data");
  ASSERT_EQ(search_folders().size(), 3U);
  EXPECT_EQ(search_folders()[0], "/data/tpuinfer");
  EXPECT_EQ(search_folders()[1], "/var/lib/tpuinfer");
  EXPECT_EQ(install_folder(), geteuid() == 0 ? "/var/lib/tpuinfer" : "/data/tpuinfer");

  const test::ScopedVariable relative("XDG_DATA_HOME", "data");
  EXPECT_EQ(search_folders()[0], "/home/pilot/.local/share/tpuinfer");
  const test::ScopedVariable homeless("HOME", "");
  EXPECT_EQ(search_folders(), system_folders());
}

TEST_F(Store, PassesOverADamagedCopy) {
  write_file(store_ / "abc.txt", Bytes{'x', 'y', 'z'});
  write_file(elsewhere_ / "abc.txt", kAbc);
  const auto found = find_in({store_.path(), elsewhere_.path()},
                             {Role::kLabels, "https://example.org/abc.txt", 3, kAbcHash});
  ASSERT_TRUE(found);
  EXPECT_EQ(found->path, elsewhere_ / "abc.txt");
}

TEST_F(Store, SaysWhatToRun) {
  const auto finding = [&](const std::string& name) {
    return [=, this] { find_model(request(name)); };
  };
  EXPECT_TRUE(fails_with([&] { find_model(request("", Backend::kUsb)); }, ErrorCode::kNotFound,
                         {"no model", "tpuctl fetch"}));
  EXPECT_TRUE(fails_with(finding("posenet"), ErrorCode::kNotFound, {"tpuctl fetch posenet"}));
  EXPECT_TRUE(fails_with(finding("yolo"), ErrorCode::kNotFound, {"'yolo'", "ssd-mobilenet-v2"}));
  EXPECT_TRUE(fails_with(finding("firmware"), ErrorCode::kInvalidArgument, {"not a model"}));
  write_file(store_ / (kSsd + "_edgetpu.tflite"), test::tiny_detector());
  EXPECT_TRUE(fails_with(finding(""), ErrorCode::kBadModel, {"SHA-256", "tpuctl fetch"}));
}

TEST_F(Store, TheBuiltinModelStandsInWithOneWarning) {
  EXPECT_EQ(open_model(request("builtin", Backend::kSim)).session->backend(), Backend::kSim);
  EXPECT_EQ(warnings_.size(), 0U);
  const OpenModel open = open_model(request(""));
  EXPECT_EQ(open.session->model().name(), "builtin");
  EXPECT_EQ(open.session->backend(), Backend::kCpu);
  ASSERT_EQ(warnings_.size(), 1U);
  for (const char* words : {"built-in model on the CPU", "tpuctl fetch", "COCO"})
    EXPECT_NE(warnings_[0].find(words), std::string::npos) << warnings_[0];
}

TEST_F(Store, OpensAFileWithNothingInstalled) {
  write_file(elsewhere_ / "mine.tflite", test::tiny_detector());
  const OpenModel open = open_model(request(elsewhere_ / "mine.tflite", Backend::kSim));
  EXPECT_EQ(open.session->backend(), Backend::kSim);
  EXPECT_EQ(open.labels_file, "");
}

TEST_F(Store, ChecksInstalledFirmwareAndSendsAGivenFileAsItIs) {
  const auto installed = [&] { load_firmware("", warn_); };
  EXPECT_TRUE(fails_with(installed, ErrorCode::kFirmware, {"tpuctl fetch firmware"}));
  const fs::path image = store_ / "apex_latest_single_ep.bin";
  write_file(image, kAbc);
  EXPECT_TRUE(fails_with(installed, ErrorCode::kFirmware, {"damaged"}));

  EXPECT_EQ(load_firmware(image, warn_), kAbc);
  ASSERT_EQ(warnings_.size(), 1U);
  EXPECT_NE(warnings_[0].find("unknown SHA-256"), std::string::npos);
  EXPECT_TRUE(fails_with([&] { load_firmware(store_ / "none.bin", warn_); }, ErrorCode::kFirmware,
                         {"none.bin"}));
}

TEST_F(Store, PicksTheTwinByBackend) {
  REQUIRE_CORPUS();
  install_detector();
  const FoundModel compiled = find_model(request("ssd-mobilenet-v2"));
  EXPECT_TRUE(compiled.model->compiled());
  EXPECT_EQ(compiled.labels_file, store_ / "coco_labels.txt");
  EXPECT_FALSE(find_model(request(kSsd)).model->compiled());
  EXPECT_FALSE(find_model(request("", Backend::kCpu)).model->compiled());
  const FoundModel simulated = find_model(request("", Backend::kSim));
  EXPECT_TRUE(simulated.model->compiled());
  EXPECT_TRUE(simulated.plain_twin);
}

TEST_F(Store, OnlyAnUnnamedModelMovesToTheCpu) {
  REQUIRE_CORPUS();
  install_detector();
  EXPECT_EQ(open_model(request("")).session->backend(), Backend::kCpu);
  ASSERT_EQ(warnings_.size(), 1U);
  EXPECT_NE(warnings_[0].find("no Coral"), std::string::npos);
  EXPECT_TRUE(
      fails_with([&] { open_model(request("ssd-mobilenet-v2")); }, ErrorCode::kDeviceAbsent, {}));
  EXPECT_TRUE(
      fails_with([&] { open_model(request("", Backend::kUsb)); }, ErrorCode::kDeviceAbsent, {}));
}

TEST_F(Store, FindsLabelsByAModelsContent) {
  REQUIRE_CORPUS();
  const fs::path in_corpus = test::corpus_path("models/" + kSsd + "_edgetpu.tflite");
  EXPECT_TRUE(fs::equivalent(find_model(request(in_corpus)).labels_file,
                             test::corpus_path("labels/coco_labels.txt")));

  const fs::path renamed = elsewhere_ / "renamed.tflite";
  Bytes bytes = test::corpus_bytes("models/" + kSsd + ".tflite");
  write_file(renamed, bytes);
  EXPECT_EQ(find_model(request(renamed)).labels_file, "");
  install("labels/coco_labels.txt");
  EXPECT_EQ(find_model(request(renamed)).labels_file, store_ / "coco_labels.txt");

  bytes[bytes.size() / 2] ^= 1;  // a weight, as after retraining
  write_file(renamed, bytes);
  EXPECT_EQ(find_model(request(renamed)).labels_file, "");
}

}  // namespace
}  // namespace tpu::store
