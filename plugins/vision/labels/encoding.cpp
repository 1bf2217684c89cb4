#include "plugins/vision/labels/encoding.h"

#include <iconv.h>

#include <algorithm>

#include "plugins/vision/text.h"

namespace tpu::vision {
namespace {

using namespace std::string_view_literals;

constexpr char kNotUnicode[] = "WINDOWS-1252";

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const size_t length = utf8_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

/// As iconv names it, or null for UTF-8.
const char* guess_encoding(std::string_view text) {
  if (text.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (text.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (text.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (text.starts_with("\xFE\xFF")) return "UTF-16BE";
  // With no mark, UTF-16 shows by the zero half of each ASCII character, line ends among them.
  size_t zeros[2] = {0, 0};
  for (size_t i = 0; i < text.size(); ++i) zeros[i % 2] += text[i] == '\0';
  if (zeros[0] + zeros[1] > text.size() / 16) return zeros[1] > zeros[0] ? "UTF-16LE" : "UTF-16BE";
  return is_utf8(text) ? nullptr : kNotUnicode;
}

std::optional<std::string> convert(std::string text, const char* encoding) {
  std::string converted(text.size() * 3, '\0');
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (converter == reinterpret_cast<iconv_t>(-1)) return std::nullopt;
  char* source = text.data();
  char* target = converted.data();
  size_t unread = text.size(), room = converted.size();
  iconv(converter, &source, &unread, &target, &room);
  iconv_close(converter);
  if (unread != 0) return std::nullopt;
  converted.resize(converted.size() - room);
  return converted;
}

}  // namespace

std::optional<DecodedText> decode_text(ByteView bytes) {
  std::optional<std::string> text = std::string(bytes.begin(), bytes.end());
  const char* encoding = guess_encoding(*text);
  if (encoding) text = convert(std::move(*text), encoding);
  if (!text) return std::nullopt;

  std::string_view body = *text;
  while (body.starts_with(kByteOrderMark)) body.remove_prefix(kByteOrderMark.size());
  // Old tools end a file with Ctrl-Z, or pad it with zeros.
  DecodedText decoded{std::string(body.substr(0, body.find_last_not_of("\x1A\0"sv) + 1))};
  for (const char* end : {"\r\r\n", "\r\n", "\r"})
    decoded.utf8 = replace_all(decoded.utf8, end, "\n");
  const auto is_binary = [](uint8_t byte) { return byte < ' ' && byte != '\n' && byte != '\t'; };
  if (std::any_of(decoded.utf8.begin(), decoded.utf8.end(), is_binary)) return std::nullopt;
  if (encoding && std::string_view(encoding) == kNotUnicode) {
    decoded.warning =
        "it is not UTF-8, so it was read as Windows-1252, which garbles all but Western European "
        "letters; save it as UTF-8";
  }
  return decoded;
}

}  // namespace tpu::vision
