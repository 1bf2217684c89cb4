#include "plugins/vision/engine/whole_writes.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <tuple>

namespace tpu::vision {

int write_whole(int descriptor, std::string_view bytes) {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = write(descriptor, bytes.data() + done, bytes.size() - done);
    if (count >= 0) {
      done += count;
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = descriptor, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      const int cause = errno;
      if (done)
        std::ignore = ftruncate(descriptor, lseek(descriptor, -static_cast<off_t>(done), SEEK_CUR));
      return cause;
    }
  }
  return 0;
}

}  // namespace tpu::vision
