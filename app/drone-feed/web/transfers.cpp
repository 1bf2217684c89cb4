#include "app/drone-feed/web/transfers.h"

#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>

#include "app/drone-feed/base/log.h"

namespace tpu::feed {
namespace {

constexpr std::chrono::microseconds kLongestDownloadPause = std::chrono::seconds(20);

/// Calls `write` with what is left of the part, until all has gone.
bool write_part(GSocket* socket, ByteRange part, const std::function<ssize_t(ByteRange)>& write) {
  while (part.size() > 0) {
    if (!g_socket_condition_timed_wait(socket, G_IO_OUT, kLongestDownloadPause.count(), nullptr,
                                       nullptr)) {
      return false;
    }
    const ssize_t count = write(part);
    if (count == 0 || (count < 0 && errno != EAGAIN)) return false;
    part.start += std::max<ssize_t>(count, 0);
  }
  return true;
}

void send_file(GSocket* socket, const OpenFile& file, ByteRange part) {
  constexpr int64_t kMostAtOnce = 1 << 20;
  write_part(socket, part, [&](ByteRange left) {
    off64_t offset = left.start;
    return sendfile64(g_socket_get_fd(socket), file.descriptor.get(), &offset,
                      std::min(left.size(), kMostAtOnce));
  });
}

void send_download(GSocket* socket, const Download& download, ByteRange part) {
  int64_t made = 0;
  download.produce([&](std::string_view piece) {
    const int64_t start = std::exchange(made, made + std::ssize(piece));
    const auto write = [&](ByteRange left) {
      return ::send(g_socket_get_fd(socket), piece.data() + (left.start - start), left.size(),
                    MSG_DONTWAIT | MSG_NOSIGNAL);
    };
    return write_part(socket, {std::max(start, part.start), std::min(made, part.end)}, write) &&
           made < part.end;
  });
}

}  // namespace

std::optional<ByteRange> range_in(const std::string& header, int64_t size) {
  if (!matches(R"(^bytes=(\d{1,18}-\d{0,18}|-\d{1,18})$)", header)) return std::nullopt;
  const size_t start = header.find('=') + 1, dash = header.find('-');
  const std::string first = header.substr(start, dash - start), last = header.substr(dash + 1);
  if (first.empty()) return ByteRange{std::max<int64_t>(size - std::stoll(last), 0), size};
  if (!last.empty() && std::stoll(last) < std::stoll(first)) return std::nullopt;
  return ByteRange{std::min<int64_t>(std::stoll(first), size),
                   last.empty() ? size : std::min<int64_t>(std::stoll(last) + 1, size)};
}

std::string entity_tag(const Reply& reply) {
  if (!reply.file) return concat('"', reply.download->tag, '"');
  // Of a file that is open, this asks nothing of the disk.
  struct stat facts {};
  fstat(reply.file->descriptor.get(), &facts);
  return concat('"', reply.file->size, '-', facts.st_mtim.tv_sec, '.', facts.st_mtim.tv_nsec, '"');
}

void send_part(GSocket* socket, const Reply& reply, ByteRange part) noexcept {
  try {
    reply.file ? send_file(socket, *reply.file, part)
               : send_download(socket, *reply.download, part);
  } catch (const std::exception& error) {
    warn("the download of ", reply.save_as, " was cut short: ", error.what());
  }
}

}  // namespace tpu::feed
