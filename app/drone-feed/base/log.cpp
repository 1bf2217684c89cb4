#include "app/drone-feed/base/log.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <iomanip>
#include <map>
#include <mutex>
#include <thread>

#include "app/drone-feed/base/files.h"
#include "app/drone-feed/base/loop.h"

namespace tpu::feed {
namespace {

constexpr auto kNowhere = std::string::npos;
constexpr std::string_view kMask = "***";
constexpr size_t kMostWaiting = 500;
constexpr std::chrono::milliseconds kStall(250);

/// Writes lines on a thread of its own. That thread may be stuck for good, so a LogWriter is never
/// destroyed.
class LogWriter {
 public:
  LogWriter() {
    std::thread([this] { write_for_ever(); }).detach();
  }

  ~LogWriter() = delete;

  /// Never waits. If too many lines are waiting, the oldest is dropped, and the log says so.
  void write(int descriptor, std::string line) {
    const std::lock_guard lock(mutex_);
    waiting_.emplace_back(descriptor, std::move(line));
    if (waiting_.size() > kMostWaiting) {
      waiting_.pop_front();
      ++dropped_;
    } else {
      ++unwritten_;
    }
    changed_.notify_all();
  }

  /// Returns when all is written, or when the writing has stalled.
  void flush() {
    std::unique_lock lock(mutex_);
    while (const size_t before = unwritten_) {
      if (!changed_.wait_for(lock, kStall, [&] { return unwritten_ < before; })) return;
    }
  }

 private:
  [[noreturn]] void write_for_ever() {
    name_this_thread("log");
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return !waiting_.empty(); });
      const auto [descriptor, line] = std::move(waiting_.front());
      waiting_.pop_front();
      const size_t dropped = std::exchange(dropped_, 0);
      lock.unlock();
      if (dropped) {
        write_whole(STDERR_FILENO, concat("drone-feed: warning: ", dropped,
                                          " lines were lost, as the log was not being read\n"));
      }
      write_whole(descriptor, line);
      lock.lock();
      --unwritten_;
      changed_.notify_all();
    }
  }

  std::mutex mutex_;  // covers the rest
  std::condition_variable changed_;
  std::deque<std::pair<int, std::string>> waiting_;
  size_t unwritten_ = 0, dropped_ = 0;
};

std::atomic<LogWriter*> background_writer = nullptr;
std::atomic<int> plain_lines_descriptor = STDOUT_FILENO;

/// How much of the text after "://" is the URL. People write spaces in passwords, so it runs on to
/// any '@' that could end one.
size_t url_length(std::string_view rest) {
  const std::string_view own = rest.substr(0, rest.find("://"));
  const size_t at = own.rfind('@');
  const bool has_password = at != kNowhere && own.find(':') < std::min(at, own.find('/'));
  return rest.find_first_of(" \t\n", has_password ? at : 0);
}

void mask_user_info(std::string& url) {
  const size_t at = url.rfind('@');
  const size_t colon = url.find(':');
  if (at != kNowhere && colon < at) url.replace(colon + 1, at - colon - 1, kMask);
}

void mask_query(std::string& url) {
  for (size_t equals = url.find('='); equals != kNowhere; equals = url.find('=', equals + 1)) {
    const size_t name = url.find_last_of("?&;/", equals) + 1;
    if (!matches("(?i)pass|pwd|secret|token|key|auth", url.substr(name, equals - name))) continue;
    const size_t end = std::min(url.find('&', equals), url.size());
    url.replace(equals + 1, end - equals - 1, kMask);
  }
}

void write_line(int descriptor, std::string_view prefix, std::string_view text) {
  std::string line = concat(prefix, printable(redact(text)), '\n');
  if (LogWriter* writer = background_writer) return writer->write(descriptor, std::move(line));
  write_whole(descriptor, line);
}

void on_glib_message(const char* domain, GLogLevelFlags level, const char* text, gpointer data) {
  const bool is_ours = level == G_LOG_LEVEL_WARNING || level == G_LOG_LEVEL_CRITICAL;
  if (!is_ours) return g_log_default_handler(domain, level, text, data);
  warn(domain ? domain : "a library", ": ", text);
}

}  // namespace

std::string redact(std::string_view text) {
  std::string result;
  for (size_t mark = text.find("://"); mark != kNowhere; mark = text.find("://")) {
    result += text.substr(0, mark + 3);
    text.remove_prefix(mark + 3);
    std::string url(text.substr(0, url_length(text)));
    text.remove_prefix(url.size());
    mask_user_info(url);
    mask_query(url);
    result += url;
  }
  return result += text;
}

std::string printable(std::string_view text) {
  const Owned<char> valid(g_utf8_make_valid(std::string(text).c_str(), text.size()));
  std::string result;
  for (const char* letter = valid.get(); *letter; letter = g_utf8_next_char(letter)) {
    const gunichar code = g_utf8_get_char(letter);
    if (g_unichar_iscntrl(code)) {
      result += Owned<char>(g_strdup_printf("\\x%02x", code)).get();
    } else {
      result.append(letter, g_utf8_next_char(letter) - letter);
    }
  }
  return result;
}

std::string clock_text(std::chrono::duration<double> time) {
  const std::chrono::hh_mm_ss parts(std::chrono::round<std::chrono::seconds>(time));
  const auto two = [](auto part) { return concat(std::setfill('0'), std::setw(2), part.count()); };
  if (parts.hours().count() == 0) return concat(parts.minutes().count(), ':', two(parts.seconds()));
  return concat(parts.hours().count(), ':', two(parts.minutes()), ':', two(parts.seconds()));
}

void log_in_background() {
  background_writer = new LogWriter;
  g_log_set_default_handler(on_glib_message, nullptr);
}

void keep_log_off_standard_output() { plain_lines_descriptor = STDERR_FILENO; }

void flush_log() {
  if (LogWriter* writer = background_writer) writer->flush();
}

void print_line(std::string_view text) { write_line(plain_lines_descriptor, "", text); }

void print_error(std::string_view text) { write_line(STDERR_FILENO, "drone-feed: ", text); }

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
  write_line(STDERR_FILENO, "drone-feed: warning: ", text);
}

}  // namespace tpu::feed
