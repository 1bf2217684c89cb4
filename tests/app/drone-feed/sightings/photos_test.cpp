#include "app/drone-feed/search/photos.h"

#include <gtest/gtest.h>

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

TEST(PhotoChooser, CopiesAFrameOnlyForANewOrMuchBetterView) {
  PhotoChooser chooser;
  vision::Object near{.score = 0.5F, .box = {0.4F, 0.4F, 0.5F, 0.5F}, .track = 1}, other = near;
  other.track = 2;
  EXPECT_EQ(chooser.choose({&near}, 0s).size(), 1U);
  EXPECT_TRUE(chooser.choose({&near, &other}, 100ms).empty());
  EXPECT_EQ(chooser.choose({&near, &other}, 200ms), std::vector<const vision::Object*>{&other});
  near.score = 0.55F;
  EXPECT_TRUE(chooser.choose({&near, &other}, 2s).empty());
  near.box = {0, 0.4F, 0.2F, 0.6F};
  EXPECT_TRUE(chooser.choose({&near, &other}, 3s).empty()) << "the edge cuts it";
  near.box = {0.1F, 0.4F, 0.3F, 0.6F};
  EXPECT_EQ(chooser.choose({&near, &other}, 4s), std::vector<const vision::Object*>{&near});
  chooser.forget(2);
  EXPECT_EQ(chooser.choose({&near, &other}, 5s), std::vector<const vision::Object*>{&other});
}

TEST(PhotoChooser, ACrowdCostsNoMoreCopiesThanOneObjectCan) {
  PhotoChooser chooser;
  int copies = 0;
  for (int frame = 0; frame < 100; ++frame) {
    const vision::Object newcomer{.score = 0.5F, .box = {0.4F, 0.4F, 0.5F, 0.5F}, .track = frame};
    copies += !chooser.choose({&newcomer}, frame * 100ms).empty();
  }
  EXPECT_EQ(copies, 50);
}

}  // namespace
}  // namespace tpu::feed
