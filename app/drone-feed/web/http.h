// Requests and replies, as the routes see them.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "app/drone-feed/base/files.h"
#include "app/drone-feed/base/network.h"

namespace tpu::feed {

inline constexpr const char* kJsonType = "application/json";

struct Request {
  bool is_post = false;  // or else GET, or HEAD
  std::string path, body;
  std::string last_event;  // from the header Last-Event-ID, or the query's `after`
  std::map<std::string, std::string> query;
};

/// A body that is made while it is sent, as it may be too large to hold.
struct Download {
  int64_t size = 0;
  std::string tag;  // changes whenever the content does, so that a browser may resume
  /// Gives all of the content in pieces, on a background thread, until `sink` returns false. If it
  /// throws, the connection is cut.
  std::function<void(const std::function<bool(std::string_view)>& sink)> produce;
};

/// The connection of a browser that takes a reply with no end.
struct Subscriber {
  Owned<GSocket> socket;
  bool is_websocket = false;
};

struct Reply {
  unsigned status = 200;
  std::string type = kJsonType;
  std::string body;
  std::string save_as;  // the name of a download

  // Each of these takes the body's place.
  std::shared_ptr<OpenFile> file;
  std::optional<Download> download;
  /// Is given the connection once the headers have gone.
  std::function<void(Subscriber)> stream;
  /// Makes the next reply, with in_background(). What it throws becomes a refusal.
  std::function<Reply()> later;
  bool uses_disk = false;  // in later()
  /// Is asked again and again on the server's own thread, until it gives the real reply. Once that
  /// is overdue, it should settle for what there is.
  std::function<std::optional<Reply>(bool is_overdue)> awaited;
};

/// As {"error": text}.
Reply refusal(unsigned status, const std::string& text);
/// For what was taken but is not on the disk, as only that gets 200. `body` is a JSON object.
Reply unsaved(const std::string& body, const std::string& warning);
Reply from_disk(std::function<Reply()> read);
/// The file may be null.
Reply file_reply(std::shared_ptr<OpenFile> file, const std::string& name,
                 const std::string& save_as);
/// A refusal as a page, for a browser that has opened the address itself.
std::string refusal_page(const Reply& reply);
/// What it throws becomes a refusal. An Error is the request's fault.
Reply reply_of(const std::function<Reply()>& make);
/// Takes the prefix off the path, if it is there.
bool strip(std::string& path, std::string_view prefix);
/// By the ending of a file's name.
std::string media_type(std::string_view name);
/// The page's file of that name, or nothing. Page.cmake writes this function.
std::string_view page_file(std::string_view name);

/// Does `work`, which must not throw, on a thread of GLib's pool. Then it calls `then` on this
/// thread's default context, if that still runs. Nothing waits for the work, so it must own all
/// that it uses.
void in_background(std::function<void()> work, std::function<void()> then);

}  // namespace tpu::feed
