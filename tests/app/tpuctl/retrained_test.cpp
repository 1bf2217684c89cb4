#include "app/tpuctl/download/retrained.h"

#include "app/tpuctl/doctor/checks.h"
#include "app/tpuctl/download/difference.h"
#include "driver/sim/sim_bus.h"
#include "tests/app/tpuctl/retraining.h"
#include "tests/support/errors.h"
#include "tests/support/scoped_variable.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/tiny_models.h"
#include "tpuinfer/file.h"

namespace tpu::ctl {
namespace {

using store::Role;
using test::fails_with;
using test::model_of;

/// The size of a difference that gives the model back.
size_t difference_bytes(const Model& original, const Model& retrained) {
  const Bytes difference = make_difference(original, retrained);
  EXPECT_TRUE(
      std::ranges::equal(apply_difference(original.bytes(), difference), retrained.bytes()));
  return difference.size();
}

TEST(Difference, HoldsOnlyWhatChanged) {
  REQUIRE_CORPUS();
  const ModelPtr ssd = test::corpus_model(test::kSsdName);
  const Graph& graph = ssd->graph();
  EXPECT_LT(difference_bytes(*ssd, *ssd), 10'000U);
  const ModelPtr rewritten = model_of(graph);
  EXPECT_LT(difference_bytes(*ssd, *rewritten), 50'000U);
  const Bytes own = apply_difference(Bytes(ssd->bytes().size()), make_difference(*ssd, *rewritten));
  EXPECT_TRUE(std::ranges::search(own, std::string_view("Mobilenet")).empty());

  const Tensor& largest = *std::ranges::max_element(
      graph.tensors, {}, [](const Tensor& tensor) { return tensor.data.size(); });
  Bytes silenced(ssd->bytes().begin(), ssd->bytes().end());
  std::ranges::fill(test::in_copy(silenced, *ssd, largest.data), largest.zero_point());
  EXPECT_LT(difference_bytes(*ssd, *model_of(silenced)), 10'000U);

  // Steps of -7 to 7 take four bits each.
  const Bytes stepped = test::retrained(*ssd, 0, 61, 7);
  size_t moved = 0;
  for (size_t at = 0; at < stepped.size(); ++at) moved += stepped[at] != ssd->bytes()[at];
  EXPECT_GT(moved, 1'000'000U);
  EXPECT_LT(difference_bytes(*ssd, *model_of(model_of(stepped)->graph())), moved * 6 / 10);
}

TEST(Difference, IsRefusedIfDamagedOrOfAnotherVersion) {
  const ModelPtr model = model_of(test::tiny_detector());
  const Bytes sound = make_difference(*model, *model);
  const auto applying = [&](const Bytes& difference, size_t original_bytes) {
    return [=] { apply_difference(model->bytes().first(original_bytes), difference); };
  };
  const size_t whole = model->bytes().size();
  for (auto end = sound.begin(); end != sound.end(); ++end)
    EXPECT_TRUE(
        fails_with(applying({sound.begin(), end}, whole), ErrorCode::kBadModel, {"damaged"}));
  EXPECT_TRUE(fails_with(applying(sound, whole / 2), ErrorCode::kBadModel, {"damaged"}));
  Bytes later = sound;
  *std::ranges::find(later, '1') = '2';
  EXPECT_TRUE(fails_with(applying(later, whole), ErrorCode::kUnsupported, {"version"}));
}

/// A catalogue entry, "deer", and its difference.
class Retrained : public ::testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_CORPUS();
    ssd_.emplace(test::kSsdName);
    plain_ = model_of(test::retrained(*ssd_->twin, 6, 47, 5));
    graft_ = model_of(ssd_->graft(*plain_));
    pins_ = catalogue_entry("deer", plain_->bytes(), graft_->bytes(), *ssd_->compiled, *ssd_->twin);
    entry_ = {.name = "deer", .base = pins_["base"].get_ref<std::string&>()};
    for (Json& file : pins_["files"]) {
      entry_.files.push_back({file["role"] == "plain" ? Role::kPlain : Role::kCompiled,
                              file["name"].get_ref<std::string&>(), file["size"].get<size_t>(),
                              file["sha256"].get_ref<std::string&>()});
    }
  }

  Bytes build(Role role) const {
    return retrained_source(entry_, folder_.path())(*entry_.file(role), {}).content;
  }

  /// On a simulated Coral that computes with that model's weights.
  Finding self_test(const ModelPtr& on_chip) const {
    write_file(folder_ / "firmware.bin", sim::firmware_image());
    const auto bus =
        std::make_shared<sim::SimBus>(std::vector{sim::Twins{graft_, on_chip}}, sim::SimOptions{});
    Findings findings;
    check_grafts(findings, {.firmware = folder_ / "firmware.bin", .session = {.bus = bus}},
                 {entry_});
    EXPECT_EQ(findings.size(), 1U);
    return findings.at(0);
  }

  test::ScratchFolder store_, folder_;
  test::ScopedVariable only_{"TPUINFER_STORE", store_.path()};
  std::optional<test::Pair> ssd_;
  ModelPtr plain_, graft_;
  Json pins_;
  store::Entry entry_;
};

TEST_F(Retrained, IsBuiltFromItsBaseAndCheckedByHash) {
  const auto building = [&] { build(Role::kCompiled); };
  EXPECT_TRUE(fails_with(building, ErrorCode::kNotFound, {"tpuctl fetch ssd-mobilenet-v2"}));
  for (const ModelPtr& model : {ssd_->compiled, ssd_->twin})
    std::filesystem::create_symlink(model->path(), store_ / model->name());
  EXPECT_TRUE(fails_with(building, ErrorCode::kNotFound, {"deer.difference", "install tpuinfer"}));
  write_file(folder_ / "deer.difference", make_difference(*ssd_->twin, *ssd_->twin));
  EXPECT_TRUE(fails_with(building, ErrorCode::kBadModel, {"wrong SHA-256"}));

  write_file(folder_ / "deer.difference", make_difference(*ssd_->twin, *plain_));
  EXPECT_TRUE(std::ranges::equal(build(Role::kPlain), plain_->bytes()));
  EXPECT_TRUE(std::ranges::equal(build(Role::kCompiled), graft_->bytes()));
}

TEST_F(Retrained, SelfTestSeesAChipThatKeptTheOldWeights) {
  const Finding absent = self_test(plain_);
  EXPECT_EQ(absent.verdict, Verdict::kNote);
  EXPECT_EQ(absent.remedy, "run `tpuctl fetch deer`");

  write_file(store_ / "deer.tflite", plain_->bytes());
  write_file(store_ / "deer_edgetpu.tflite", graft_->bytes());
  const Finding sound = self_test(plain_), stale = self_test(ssd_->twin);
  EXPECT_EQ(sound.verdict, Verdict::kOk) << sound.detail << sound.remedy;
  EXPECT_EQ(stale.verdict, Verdict::kProblem);
  EXPECT_NE(stale.detail.find("differs from its twin"), std::string::npos) << stale.remedy;
}

}  // namespace
}  // namespace tpu::ctl
