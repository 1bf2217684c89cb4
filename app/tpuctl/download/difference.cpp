#include "app/tpuctl/download/difference.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <new>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "tpuinfer/error.h"
#include "tpuinfer/limits.h"

namespace tpu::ctl {
namespace {

constexpr std::string_view kDifferenceMagic = "tpuinfer difference ", kDifferenceVersion = "1\n";
constexpr uint32_t kNoOriginal = UINT32_MAX;

std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

void put_number(Bytes& bytes, size_t number) {
  for (int shift = 0; shift < 32; shift += 8)
    bytes.push_back(static_cast<uint8_t>(number >> shift));
}

/// A model's constants, by their offsets in its file.
std::map<size_t, const Tensor*> constants_of(const Model& model) {
  const ByteView file = model.bytes();
  std::map<size_t, const Tensor*> constants;
  for (const Tensor& tensor : model.graph().tensors) {
    // One that the file does not align has been copied out of it.
    const uintptr_t offset =
        reinterpret_cast<uintptr_t>(tensor.data.data()) - reinterpret_cast<uintptr_t>(file.data());
    if (tensor.constant() && offset < file.size()) constants.emplace(offset, &tensor);
  }
  return constants;
}

class PieceWriter {
 public:
  PieceWriter(const Model& original, const Model& retrained)
      : original_(original.bytes()), retrained_(retrained.bytes()) {
    std::map<std::pair<std::string_view, size_t>, size_t> namesakes;
    size_t indexed = 0;
    for (const auto& [offset, tensor] : constants_of(original)) {
      namesakes.insert({{tensor->name, tensor->data.size()}, offset});
      index(indexed, offset);
      indexed = offset + tensor->data.size();
    }
    index(indexed, original_.size());

    for (const auto& [offset, tensor] : constants_of(retrained)) {
      const auto namesake = namesakes.find({tensor->name, tensor->data.size()});
      if (namesake == namesakes.end() || offset < done_) continue;
      add_structure(offset);
      add_constant(offset + tensor->data.size(), namesake->second);
    }
    add_structure(retrained_.size());
  }

  const Bytes& pieces() const { return pieces_; }

 private:
  static constexpr size_t kShortestMatch = 8, kShortestRun = 32;

  void index(size_t begin, size_t end) {
    for (size_t at = begin; at + kShortestMatch <= end; ++at)
      phrases_.emplace(as_text(original_.subspan(at, kShortestMatch)), at);
  }

  /// From where the last piece ended.
  void add_piece(size_t end, size_t source) {
    if (end == done_) return;
    put_number(pieces_, end - done_);
    put_number(pieces_, source);
    for (size_t at = 0; done_ + at < end; ++at)
      pieces_.push_back(retrained_[done_ + at] -
                        (source == kNoOriginal ? 0 : original_[source + at]));
    if (source != kNoOriginal) shift_ = source - done_;
    done_ = end;
  }

  /// Weights that were set to one value stand as they are: their difference would be the
  /// original's weights over again, and as large.
  void add_constant(size_t end, size_t source) {
    const size_t shift = source - done_;
    for (size_t run = done_, at = done_; run < end; run = at) {
      while (at < end && retrained_[at] == retrained_[run]) ++at;
      if (at - run < kShortestRun || equal_bytes(run, at, run + shift) == at - run) continue;
      add_piece(run, done_ + shift);
      add_piece(at, kNoOriginal);
    }
    add_piece(end, done_ + shift);
  }

  /// Names, shapes and scales, which move if the file is written anew.
  void add_structure(size_t end) {
    for (size_t at = done_; at + kShortestMatch <= end;) {
      size_t source = at + shift_;
      if (equal_bytes(at, at + kShortestMatch, source) < kShortestMatch) {
        const auto phrase = phrases_.find(as_text(retrained_.subspan(at, kShortestMatch)));
        if (phrase == phrases_.end()) {
          ++at;
          continue;
        }
        source = phrase->second;
      }
      add_piece(at, kNoOriginal);
      at += equal_bytes(at, end, source);
      add_piece(at, source);
    }
    add_piece(end, kNoOriginal);
  }

  size_t equal_bytes(size_t begin, size_t end, size_t source) const {
    if (source >= original_.size()) return 0;
    const ByteView ours = retrained_.subspan(begin, end - begin),
                   theirs = original_.subspan(source);
    return std::ranges::mismatch(ours, theirs).in1 - ours.begin();
  }

  ByteView original_, retrained_;
  std::unordered_map<std::string_view, size_t> phrases_;  // of the original, outside its constants
  Bytes pieces_;
  size_t done_ = 0;
  size_t shift_ = 0;  // from the last piece to its source; it wraps round if that lies before it
};

/// Steps of weights are noise between runs of zeros, in which looking for repeats only costs bits.
Bytes deflated(ByteView bytes) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, MAX_WBITS, MAX_MEM_LEVEL, Z_RLE) !=
      Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, deflateEnd);
  Bytes packed(deflateBound(&stream, bytes.size()));
  stream.next_in = bytes.data();
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = packed.data();
  stream.avail_out = static_cast<uInt>(packed.size());
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) fail(ErrorCode::kIo, "zlib could not compress");
  packed.resize(stream.total_out);
  return packed;
}

void expect_whole(bool whole) {
  if (!whole) fail(ErrorCode::kBadModel, "the difference is damaged");
}

ByteView take_bytes(ByteView& bytes, size_t count) {
  expect_whole(count <= bytes.size());
  return std::exchange(bytes, bytes.subspan(count)).first(count);
}

uint32_t take_number(ByteView& bytes) {
  uint32_t number = 0;
  std::memcpy(&number, take_bytes(bytes, sizeof number).data(), sizeof number);
  return number;
}

Bytes pieces_of(ByteView difference) {
  expect_whole(as_text(take_bytes(difference, kDifferenceMagic.size())) == kDifferenceMagic);
  if (as_text(take_bytes(difference, kDifferenceVersion.size())) != kDifferenceVersion)
    fail(ErrorCode::kUnsupported, "the difference is for another version of tpuctl");
  uLongf size = take_number(difference);
  expect_whole(size <= 2 * limits::kModelBytes);
  Bytes pieces(size);
  expect_whole(uncompress(pieces.data(), &size, difference.data(), difference.size()) == Z_OK &&
               size == pieces.size());
  return pieces;
}

}  // namespace

Bytes make_difference(const Model& original, const Model& retrained) {
  const PieceWriter writer(original, retrained);
  const std::string heading = concat(kDifferenceMagic, kDifferenceVersion);
  Bytes difference(heading.begin(), heading.end());
  put_number(difference, writer.pieces().size());
  const Bytes packed = deflated(writer.pieces());
  difference.insert(difference.end(), packed.begin(), packed.end());
  return difference;
}

Bytes apply_difference(ByteView original, ByteView difference) {
  const Bytes pieces = pieces_of(difference);
  Bytes file;
  file.reserve(pieces.size());
  for (ByteView left = pieces; !left.empty();) {
    const uint32_t length = take_number(left), source = take_number(left);
    const ByteView steps = take_bytes(left, length);
    const auto piece = file.insert(file.end(), steps.begin(), steps.end());
    if (source == kNoOriginal) continue;
    expect_whole(uint64_t{source} + length <= original.size());
    std::transform(piece, file.end(), original.subspan(source).begin(), piece,
                   std::plus<uint8_t>());
  }
  return file;
}

}  // namespace tpu::ctl
