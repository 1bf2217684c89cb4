// The fuzzers' entry points under seeded mutation, for every build and compiler.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "tests/fuzz/targets.h"
#include "tpuinfer/model.h"

namespace tpu::fuzz {
namespace {

constexpr int kRounds = 6000;

void mutate(Bytes& bytes, std::mt19937& random) {
  constexpr std::array<uint32_t, 10> kAwkward = {
      0, 1, 2, 3, 0x7F, 0xFFFF, 0x10000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF};
  if (bytes.empty()) return;
  const size_t at = random() % bytes.size();
  const size_t length = std::min<size_t>(1 + random() % 8, bytes.size() - at);
  const Bytes piece(bytes.begin() + at, bytes.begin() + at + length);
  switch (random() % 10) {
    case 0:
      bytes.resize(at);
      break;
    case 1:
      bytes.insert(bytes.begin() + random() % bytes.size(), piece.begin(), piece.end());
      break;
    case 2:
    case 3:
      bytes[at] ^= 1 << random() % 8;
      break;
    case 4:
    case 5:
      bytes[at] += random() % 9 - 4;
      break;
    default:  // sizes, indices and offsets are aligned words
      uint32_t word = kAwkward[random() % kAwkward.size()];
      for (size_t i = at & ~size_t{3}; i <= (at | 3) && i < bytes.size(); ++i, word >>= 8) {
        bytes[i] = word & 0xFF;
      }
  }
}

TEST(Seeds, TheModelsIncludeCompiledOnes) {
  const auto compiled = [](const Bytes& seed) {
    return Model::from_bytes(seed, "seed")->compiled();
  };
  EXPECT_TRUE(std::ranges::any_of(model_seeds(), compiled));
}

class Mutation : public ::testing::TestWithParam<size_t> {};

TEST_P(Mutation, EveryMutantIsAcceptedOrRefusedInOrder) {
  const Target& target = kTargets[GetParam()];
  const std::vector<Bytes> seeds = target.seeds();
  for (const Bytes& seed : seeds) ASSERT_TRUE(target.attempt(seed));

  int accepted = 0;
  for (int round = 0; round < kRounds; ++round) {
    std::mt19937 random(round);
    // Half of the rounds go to the first few seeds, which are the richest.
    Bytes mutant = seeds[random() % (round % 2 ? seeds.size() : std::min<size_t>(seeds.size(), 7))];
    for (uint32_t changes = 1 + random() % 3; changes > 0; --changes) mutate(mutant, random);
    mutant.shrink_to_fit();  // so that a sanitizer sees a read past the end
    try {
      accepted += accepts(target.attempt, mutant);
    } catch (const std::exception& finding) {
      FAIL() << "round " << round << ": " << finding.what();
    }
  }
  // Otherwise the mutations test only the first check, or none.
  EXPECT_GT(accepted, kRounds / 50);
  EXPECT_LT(accepted, kRounds);
}

INSTANTIATE_TEST_SUITE_P(Readers, Mutation, ::testing::Range<size_t>(0, kTargets.size()),
                         [](const auto& which) { return kTargets[which.param].name; });

}  // namespace
}  // namespace tpu::fuzz
