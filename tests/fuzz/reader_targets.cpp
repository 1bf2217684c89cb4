#include "app/drone-feed/mavlink/camera.h"
#include "driver/model/package.h"
#include "driver/model/relayout.h"
#include "driver/model/untrusted.h"
#include "plugins/vision/labels/archive.h"
#include "plugins/vision/labels/encoding.h"
#include "plugins/vision/labels/labels.h"
#include "tests/fuzz/targets.h"

namespace tpu::fuzz {
namespace {

constexpr size_t kMostBytes = 1 << 20;

void check_hint(const Hint& hint, const Executable& executable, ByteView package) {
  const uint64_t end = uint64_t{hint.offset} + hint.size;
  switch (hint.kind) {
    case Hint::Kind::kInput:
      return require(end <= executable.inputs.at(hint.index).padded_bytes, "an input hint fits");
    case Hint::Kind::kOutput:
      return require(end <= executable.outputs.at(hint.index).padded_bytes, "an output hint fits");
    case Hint::Kind::kScratchToChip:
    case Hint::Kind::kScratchFromChip:
      return require(end <= executable.scratch_bytes, "a scratch hint fits");
    default:
      require(hint.data.empty() ||
                  (hint.data.data() >= package.data() && &hint.data.back() <= &package.back()),
              "instructions and parameters lie in the package");
  }
}

void check_executable(const Executable& executable, ByteView package) {
  for (const Hint& hint : executable.hints) check_hint(hint, executable, package);
  for (const Layer& layer : executable.outputs) {
    if (layer.bytes > kMostBytes || layer.padded_bytes > kMostBytes) continue;
    Bytes wire(layer.padded_bytes, 1), tensor(layer.bytes);
    from_wire(layer.layout, wire, tensor);
    to_wire(layer.layout, tensor, wire);
  }
}

bool is_utf8(std::string_view text) {
  while (!text.empty() && vision::utf8_length(text) != 0) {
    text.remove_prefix(vision::utf8_length(text));
  }
  return text.empty();
}

/// What a camera answers to bytes that arrive in pieces of a given size.
std::vector<Bytes> answers_to(ByteView bytes, size_t piece) {
  std::vector<Bytes> answers;
  mavlink::Camera camera(
      0,
      [] {
        return mavlink::CameraState{1, "rtsp://192.0.2.1:8554/feed", 640, 480, 30};
      },
      [&](ByteView packet) { answers.emplace_back(packet.begin(), packet.end()); });
  for (size_t at = 0; at < bytes.size(); at += piece) {
    camera.receive(bytes.subspan(at, std::min(piece, bytes.size() - at)));
  }
  return answers;
}

}  // namespace

bool accepts(bool (*attempt)(ByteView), ByteView bytes) try {
  return attempt(bytes);
} catch (const Error& error) {
  require(*error.what() != '\0', "a refusal gives its reason");
  return false;
}

bool try_package(ByteView bytes) {
  CopyBudget budget(bytes.size());
  const Package package = read_package(bytes, budget);
  check_executable(package.inference, bytes);
  if (package.caching) check_executable(*package.caching, bytes);
  return true;
}

bool try_archive(ByteView bytes) {
  size_t total = 0;
  const std::vector<vision::ArchivedFile> files = vision::read_archive(bytes, kMostBytes);
  for (const vision::ArchivedFile& file : files) total += file.bytes.size();
  require(total <= kMostBytes, "an archive unpacks to no more than its limit");
  return !files.empty();
}

bool try_labels(ByteView bytes) {
  const vision::LabelFile file = vision::parse_label_file(bytes, "fuzz");
  require(file.names.size() <= vision::kMaxClasses, "class numbers are below the limit");
  for (const std::string& name : file.names) require(is_utf8(name), "a label is UTF-8");
  const vision::Labels labels(file, static_cast<int>(bytes.size() % 5));
  require(!labels.name(0).empty(), "a class has a name or a number");
  return true;
}

bool try_mavlink(ByteView given) {
  // A checksum stops nearly every mutation at the parser, so the bytes come again as a payload.
  Bytes bytes(given.begin(), given.end());
  if (given.size() > 3) {
    const std::array ids = {mavlink::MessageId::kHeartbeat, mavlink::MessageId::kCommandInt,
                            mavlink::MessageId::kCommandLong};
    mavlink::Packet packet{ids[given[0] % ids.size()], {given[1], given[2]}};
    std::copy_n(given.begin() + 3, std::min(given.size() - 3, packet.payload.size()),
                packet.payload.begin());
    const Bytes sealed = encode(packet);
    bytes.insert(bytes.begin(), sealed.begin(), sealed.end());
  }
  const std::vector<Bytes> answers = answers_to(bytes, bytes.size());
  require(answers == answers_to(bytes, 1 + bytes.size() % 7), "cuts in the stream change nothing");
  for (const Bytes& answer : answers) {
    int packets = 0;
    mavlink::Parser().feed(answer, [&](const mavlink::Packet& packet) {
      ++packets;
      require(!mavlink::read_command(packet), "the camera sends no command");
    });
    require(packets == 1, "an answer is one sound packet");
  }
  return !answers.empty();
}

}  // namespace tpu::fuzz
