#include "app/drone-feed/base/inbox.h"

#include <gtest/gtest.h>

#include <future>
#include <numeric>
#include <thread>

namespace tpu::feed {
namespace {

using Numbers = std::vector<int>;

Numbers take_all(Inbox<int>& inbox) {
  Numbers taken;
  while (const auto number = inbox.take()) taken.push_back(*number);
  return taken;
}

TEST(Inbox, DropsAndCountsWhatComesWhenItIsFull) {
  Channel<const int> channel;
  int arrivals = 0;
  Inbox<int> inbox(channel, {2, "", [&] { ++arrivals; }}, std::identity());
  for (const int number : {1, 2, 3, 4, 5}) channel.send(number);
  EXPECT_EQ(take_all(inbox), (Numbers{1, 2}));
  EXPECT_EQ(inbox.take_drops(), 3U);
  EXPECT_EQ(inbox.take_drops(), 0U);
  channel.send(6);
  EXPECT_EQ(take_all(inbox), Numbers{6});
  EXPECT_EQ(arrivals, 2) << "once each time that it stops being empty";
}

TEST(Inbox, KeepsWhatIsPickedUntilItIsDue) {
  Channel<const int> channel;
  Inbox<int> inbox(channel, {9},
                   [](int one) { return one % 2 ? std::optional(10 * one) : std::nullopt; });
  for (const int number : {1, 2, 3}) channel.send(number);
  const auto is_small = [](int one) { return one < 20; };
  EXPECT_EQ(inbox.take(is_small), 10);
  EXPECT_EQ(inbox.take(is_small), std::nullopt);
  EXPECT_EQ(take_all(inbox), Numbers{30});
}

TEST(Inbox, WithPatienceItLosesNothing) {
  const std::stop_source patience;
  Channel<const int> channel;
  channel.patience = patience.get_token();
  Inbox<int> inbox(channel, {1}, std::identity());
  Numbers sent(500), taken;
  std::iota(sent.begin(), sent.end(), 0);
  const std::jthread sender([&] {
    for (const int number : sent) channel.send(number);
  });
  while (taken.size() < sent.size() && inbox.take_drops() == 0) {
    if (const auto number = inbox.take()) taken.push_back(*number);
    std::this_thread::yield();
  }
  EXPECT_EQ(taken, sent);
}

TEST(Inbox, ASenderThatWaitsIsLetGoByAStopOrByTheInboxsEnd) {
  for (const bool by_stop : {true, false}) {
    std::stop_source patience;
    Channel<const int> channel;
    channel.patience = patience.get_token();
    std::optional<Inbox<int>> inbox(std::in_place, channel, Inbox<int>::Rules{1}, std::identity());
    channel.send(1);
    const std::future<void> sent = std::async(std::launch::async, [&] { channel.send(2); });
    EXPECT_EQ(sent.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
    by_stop ? void(patience.request_stop()) : inbox.reset();
    EXPECT_EQ(sent.wait_for(std::chrono::minutes(1)), std::future_status::ready);
  }
}

}  // namespace
}  // namespace tpu::feed
