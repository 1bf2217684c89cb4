#include "app/drone-feed/web/http.h"

#include "app/common/json.h"
#include "app/drone-feed/base/loop.h"
#include "app/drone-feed/search/wording.h"
#include "app/drone-feed/web/api.h"
#include "tpuinfer/error.h"

namespace tpu::feed {

Reply refusal(unsigned status, const std::string& text) {
  return {.status = status, .body = error_json(text)};
}

Reply unsaved(const std::string& body, const std::string& warning) {
  return {.status = 202, .body = with_warning(body, warning)};
}

Reply from_disk(std::function<Reply()> read) {
  return {.later = std::move(read), .uses_disk = true};
}

Reply file_reply(std::shared_ptr<OpenFile> file, const std::string& name,
                 const std::string& save_as) {
  if (!file) return refusal(404, "there is no such file. It may have been deleted to make room");
  return {.type = media_type(name), .save_as = save_as, .file = std::move(file)};
}

std::string refusal_page(const Reply& reply) {
  const Json body = Json::parse(reply.body, nullptr, false);
  const std::string reason = body.is_object() ? body.value("error", "") : "";
  return concat(
      R"(<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">)"
      "<title>drone-feed</title><style>body{font:1.2rem system-ui,sans-serif;margin:1.5rem}"
      "a{display:inline-block;padding:.8rem;border:2px solid;border-radius:.6rem}</style><h1>",
      reply.status == 401 ? "This page needs its password" : "That did not work",
      "</h1><p>drone-feed says: ", markup(reason), R"(.<p><a href="">Try again</a>)");
}

Reply reply_of(const std::function<Reply()>& make) {
  try {
    return make();
  } catch (const Error& error) {
    return refusal(400, error.what());
  } catch (const std::exception& error) {
    return refusal(503, error.what());
  }
}

bool strip(std::string& path, std::string_view prefix) {
  if (!path.starts_with(prefix)) return false;
  path.erase(0, prefix.size());
  return true;
}

std::string media_type(std::string_view name) {
  for (const auto& [ending, type] : {std::pair(".html", "text/html; charset=utf-8"),
                                     {".css", "text/css; charset=utf-8"},
                                     {".js", "text/javascript; charset=utf-8"},
                                     {".svg", "image/svg+xml"},
                                     {".jpg", "image/jpeg"},
                                     {".geojson", "application/geo+json"},
                                     {".kml", "application/vnd.google-earth.kml+xml"},
                                     {".gpx", "application/gpx+xml"},
                                     {".zip", "application/zip"},
                                     {".ts", "video/mp2t"}}) {
    if (name.ends_with(ending)) return type;
  }
  return "application/octet-stream";
}

void in_background(std::function<void()> work, std::function<void()> then) {
  struct Job {
    std::function<void()> work, then;
  };
  const auto on_done = [](GObject* /*source*/, GAsyncResult* task, gpointer /*unused*/) {
    Loop::current().guard(static_cast<Job*>(g_task_get_task_data(G_TASK(task)))->then);
  };
  const Owned<GTask> task(g_task_new(nullptr, nullptr, on_done, nullptr));
  g_task_set_task_data(task.get(), new Job{std::move(work), std::move(then)},
                       [](gpointer job) { delete static_cast<Job*>(job); });
  g_task_run_in_thread(task.get(), [](GTask* running, gpointer, gpointer job, GCancellable*) {
    static_cast<Job*>(job)->work();
    g_task_return_boolean(running, TRUE);
  });
}

}  // namespace tpu::feed
