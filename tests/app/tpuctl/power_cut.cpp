// Preloaded, this cuts the power before the change to a disk that POWER_CUT_AT counts to. Whatever
// was written but not flushed is lost, and the program ends with the status 99.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>

namespace {

constexpr int kPowerCut = 99;

std::map<int, int> unflushed;  // a copy of each such descriptor, which outlasts its closing

void take_step() {
  static long steps_left = std::strtol(std::getenv("POWER_CUT_AT"), nullptr, 10);
  if (steps_left-- > 0) return;
  for (const auto& [descriptor, copy] : unflushed) syscall(SYS_ftruncate, copy, 0);
  _exit(kPowerCut);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

ssize_t write(int descriptor, const void* bytes, size_t count) {
  if (descriptor > STDERR_FILENO) {
    take_step();
    unflushed[descriptor] = dup(descriptor);
  }
  return syscall(SYS_write, descriptor, bytes, count);
}

int fsync(int descriptor) {
  if (unflushed.contains(descriptor)) take_step();
  unflushed.erase(descriptor);
  return 0;
}

int rename(const char* from, const char* to) noexcept {
  take_step();
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char* path) noexcept {
  if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0) take_step();
  return unlinkat(AT_FDCWD, path, 0);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
