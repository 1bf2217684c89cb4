// Another program, with what it prints.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tpu::ctl {

class Child {
 public:
  /// One that cannot be started has ended at once, with the status 127.
  explicit Child(std::vector<std::string> command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { stop(); }

  pid_t id() const { return id_; }
  /// Whether it has ended within that time.
  bool wait(std::chrono::milliseconds time);
  /// Asks it to end, and kills it if it does not.
  void stop();
  /// As a shell gives it; nothing while it runs.
  std::optional<int> status() const { return status_; }
  /// Both of its streams, so far.
  std::string output() const;

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> log_{std::tmpfile(), std::fclose};
  pid_t id_ = 0;
  std::optional<int> status_;
};

/// The first start on a Pi Zero builds GStreamer's registry.
inline constexpr std::chrono::seconds kLongestStart(180);

/// What a program prints, if it ends with the status 0.
std::optional<std::string> output_of(std::vector<std::string> command);

}  // namespace tpu::ctl
