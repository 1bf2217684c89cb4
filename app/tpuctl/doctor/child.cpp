#include "app/tpuctl/doctor/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

namespace tpu::ctl {

using namespace std::chrono_literals;

Child::Child(std::vector<std::string> command) {
  constexpr int kNotStarted = 127;
  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (log_) posix_spawn_file_actions_adddup2(&streams, fileno(log_.get()), stream);
  }
  if (!log_ || posix_spawnp(&id_, words[0], &streams, nullptr, words.data(), environ) != 0) {
    status_ = kNotStarted;
  }
  posix_spawn_file_actions_destroy(&streams);
}

bool Child::wait(std::chrono::milliseconds time) {
  const auto deadline = std::chrono::steady_clock::now() + time;
  while (!status_ && std::chrono::steady_clock::now() < deadline) {
    if (int how = 0; waitpid(id_, &how, WNOHANG) != 0) {
      status_ = WIFSIGNALED(how) ? 128 + WTERMSIG(how) : WEXITSTATUS(how);
    } else {
      std::this_thread::sleep_for(50ms);
    }
  }
  return status_.has_value();
}

void Child::stop() {
  for (const int signal : {SIGTERM, SIGKILL}) {
    if (!status_) kill(id_, signal);
    wait(15s);
  }
}

std::string Child::output() const {
  std::string text;
  std::array<char, 4096> piece{};
  while (log_) {
    const ssize_t count = pread(fileno(log_.get()), piece.data(), piece.size(), text.size());
    if (count <= 0) break;
    text.append(piece.data(), count);
  }
  return text;
}

std::optional<std::string> output_of(std::vector<std::string> command) {
  Child child(std::move(command));
  child.wait(kLongestStart);
  return child.status() == 0 ? std::optional(child.output()) : std::nullopt;
}

}  // namespace tpu::ctl
