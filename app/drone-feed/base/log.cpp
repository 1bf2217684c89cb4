#include "app/drone-feed/base/log.h"

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstdio>
#include <map>
#include <mutex>

namespace tpu::feed {
namespace {

constexpr auto kNowhere = std::string::npos;
constexpr std::string_view kMask = "***";

void mask_user_info(std::string& url) {
  const size_t at = url.rfind('@');
  const size_t colon = url.find(':');
  if (at != kNowhere && colon < at) url.replace(colon + 1, at - colon - 1, kMask);
}

bool names_a_secret(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter & 0x7f));
  const auto words = {"pass", "pwd", "secret", "token", "key", "auth"};
  return std::any_of(words.begin(), words.end(),
                     [&](const char* word) { return name.find(word) != kNowhere; });
}

void mask_query(std::string& url) {
  for (size_t equals = url.find('='); equals != kNowhere; equals = url.find('=', equals + 1)) {
    const size_t name = url.find_last_of("?&;/", equals) + 1;
    if (!names_a_secret(url.substr(name, equals - name))) continue;
    const size_t end = std::min(url.find('&', equals), url.size());
    url.replace(equals + 1, end - equals - 1, kMask);
  }
}

void write_line(std::FILE* stream, std::string_view prefix, std::string_view text) {
  const std::string line = concat(prefix, redact(text), '\n');
  std::fwrite(line.data(), 1, line.size(), stream);
  std::fflush(stream);
}

}  // namespace

std::string redact(std::string_view text) {
  std::string result;
  for (size_t mark = text.find("://"); mark != kNowhere; mark = text.find("://")) {
    result += text.substr(0, mark + 3);
    text.remove_prefix(mark + 3);
    std::string url(text.substr(0, text.find_first_of(" \t\n")));
    text.remove_prefix(url.size());
    mask_user_info(url);
    mask_query(url);
    result += url;
  }
  return result += text;
}

void print_line(std::string_view text) { write_line(stdout, "", text); }

void print_error(std::string_view text) { write_line(stderr, "drone-feed: ", text); }

void print_warning(const std::string& text) {
  using Clock = std::chrono::steady_clock;
  static std::mutex mutex;
  static std::map<std::string, Clock::time_point> recent;
  {
    const std::lock_guard lock(mutex);
    const auto now = Clock::now();
    std::erase_if(recent,
                  [&](const auto& seen) { return now - seen.second > std::chrono::seconds(30); });
    if (!recent.emplace(text, now).second) return;
  }
  write_line(stderr, "drone-feed: warning: ", text);
}

}  // namespace tpu::feed
