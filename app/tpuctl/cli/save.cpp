#include "app/tpuctl/cli/save.h"

#include <array>
#include <csignal>

#include "tpuinfer/error.h"
#include "tpuinfer/file.h"

namespace tpu::ctl {
namespace {

volatile std::sig_atomic_t postponed_signal = 0;

/// A handler does this for all threads, where a signal mask would for only one.
class PostponedSignals {
 public:
  PostponedSignals() {
    struct sigaction note {};
    note.sa_handler = [](int number) { postponed_signal = number; };
    note.sa_flags = SA_RESTART;
    for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &note, &previous_[i]);
  }
  PostponedSignals(const PostponedSignals&) = delete;
  PostponedSignals& operator=(const PostponedSignals&) = delete;
  ~PostponedSignals() {
    for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_[i], nullptr);
    const int number = postponed_signal;
    postponed_signal = 0;
    if (number != 0) std::raise(number);
  }

 private:
  static constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
  std::array<struct sigaction, kSignals.size()> previous_{};
};

}  // namespace

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    fail(ErrorCode::kIo, "cannot make the folder ", folder.string(), ": ", error.message());
  }
}

void save_file(const std::filesystem::path& path, ByteView bytes) {
  const PostponedSignals postponed;
  write_file(path, bytes);
}

}  // namespace tpu::ctl
