// How one part hands things to others without knowing them, or waiting for them.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "app/drone-feed/base/log.h"

namespace tpu::feed {

/// Once it is destroyed, its handler is not running, and will not run again. So make it the last
/// member of what the handler uses.
using Subscription = std::unique_ptr<void, std::function<void(void*)>>;

/// Lends each item to its subscribers, on the sender's thread, and one item at a time.
template <class Item>
class Channel {
 public:
  using Handler = std::function<void(Item&)>;

  /// The handler must not wait, or use this channel. To do more with an item, take an Inbox.
  [[nodiscard]] Subscription subscribe(Handler handler) {
    const std::lock_guard lock(mutex_);
    const auto entry = handlers_.insert(handlers_.end(), std::move(handler));
    return {this, [this, entry](void* /*channel*/) {
              const std::lock_guard leaving(mutex_);
              handlers_.erase(entry);
            }};
  }

  void send(Item& item) {
    const std::lock_guard lock(mutex_);
    for (const Handler& handler : handlers_) handler(item);
  }

  /// If it is set, before anything is sent, a full inbox holds the sender up until it is stopped.
  std::stop_token patience;

 private:
  std::mutex mutex_;  // covers handlers_, and is held while they run
  std::list<Handler> handlers_;
};

/// A bounded queue from a channel to one part's thread. When it is full, what comes is dropped and
/// counted, unless the channel has patience.
template <class Item>
class Inbox {
 public:
  struct Rules {
    size_t capacity;
    std::string warning;               // for a drop; it may be empty
    std::function<void()> on_arrival;  // in an empty inbox, on the sender's thread
  };

  /// `pick` gives what to keep of each thing that is sent, if anything, on the sender's thread.
  template <class Sent, class Pick>
  Inbox(Channel<Sent>& channel, Rules rules, Pick pick)
      : rules_(std::move(rules)), subscription_(channel.subscribe([=, this, &channel](Sent& sent) {
          if (!await_room(channel.patience)) return;
          if (std::optional<Item> item = pick(sent)) put(std::move(*item));
        })) {}

  ~Inbox() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    room_.notify_all();
  }

  /// The oldest, if there is one and it is due.
  std::optional<Item> take(const std::function<bool(const Item&)>& is_due = nullptr) {
    const std::lock_guard lock(mutex_);
    if (items_.empty() || (is_due && !is_due(items_.front()))) return std::nullopt;
    Item item = std::move(items_.front());
    items_.pop_front();
    room_.notify_all();
    return item;
  }

  /// How many have been dropped since it was last asked.
  size_t take_drops() {
    const std::lock_guard lock(mutex_);
    return std::exchange(drops_, 0);
  }

 private:
  bool await_room(const std::stop_token& patience) {
    const auto has_room = [this] { return is_closed_ || items_.size() < rules_.capacity; };
    std::unique_lock lock(mutex_);
    if (patience.stop_possible()) return room_.wait(lock, patience, has_room);
    if (has_room()) return true;
    ++drops_;
    if (!rules_.warning.empty()) warn(rules_.warning);
    return false;
  }

  void put(Item item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
    if (items_.size() == 1 && rules_.on_arrival) rules_.on_arrival();
  }

  const Rules rules_;
  std::mutex mutex_;  // covers the four below
  std::condition_variable_any room_;
  std::deque<Item> items_;
  size_t drops_ = 0;
  bool is_closed_ = false;
  Subscription subscription_;
};

}  // namespace tpu::feed
