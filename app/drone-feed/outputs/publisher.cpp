// Sends the stream to a media server over RTSP, for more viewers than an aircraft can serve.
#include "app/drone-feed/base/files.h"
#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/outputs/encoded_inlet.h"
#include "app/drone-feed/video/plans.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kPublisherBacklog = 1s;
constexpr std::chrono::microseconds kServerSilence = 5s;

void check_published(const std::string& url) {
  if (!matches("^rtsps?://(.*@)?[^/@]+/.", url)) {
    refuse("it must be an RTSP URL with a path, such as rtsp://192.168.1.10:8554/drone");
  }
}

struct PublishSettings {
  std::string url;
  bool uplink = true;

  Keys keys() {
    return section(
        "publish",
        {setting::text("url", url, "Send the stream to this media server over RTSP",
                       {ValueKind::kText, "an `rtsp://` or `rtsps://` URL", check_published}),
         setting::live(setting::on_or_off("uplink", uplink,
                                          "Off, nothing is sent, which saves mobile data"))},
        {{"--publish", "url", "URL"}});
  }
};

// TCP crosses a mobile network's address translation, and shows when the server has gone.
Chain publisher_chain(const std::string& url) {
  return {inlet("publisher"),
          {"rtspclientsink",
           {{"location", escape_url(url)},
            {"protocols", "tcp"},
            {"latency", "0"},
            {"rtx-time", "0"},
            {"tcp-timeout", concat(kServerSilence.count())}}}};
}

[[noreturn]] void fail_to_publish(const std::string& cause) {
  fail(ErrorCode::kIo, cause,
       ". Check the link, the server, and the user, password and path in the URL");
}

class Publisher final : public Part {
 public:
  Publisher(const std::string& url, Frames& frames)
      : url_(url),
        pipeline_("publishing", publisher_chain(url), {.on_error = fail_to_publish}),
        inlet_(pipeline_.find("appsrc"), kPublisherBacklog, EncodedInlet::Times::kFromZero) {
    // The stream is described only to a server that has answered.
    const auto on_description =
        +[](GstElement*, gpointer /*description*/, Publisher* self) { self->is_connected_ = true; };
    g_signal_connect(pipeline_.find("rtspclientsink"), "update-sdp", G_CALLBACK(on_description),
                     this);
    pipeline_.start();
    encoded_ = frames.watch_encoded([this](const Frame& frame) {
      behind_since_ =
          inlet_.push(frame) ? Nanoseconds::max() : std::min(behind_since_.load(), uptime());
    });
  }

  bool is_connected() const override { return is_connected_; }
  void announce() const override { say("Publish:   to ", url_); }

 private:
  const std::string url_;
  std::atomic<bool> is_connected_ = false;
  Pipeline pipeline_;
  EncodedInlet inlet_;
  std::atomic<Nanoseconds> behind_since_ = Nanoseconds::max();
  Watch watchdog_ = watch_interval(1s, [this] {
    if (behind_since_.load() < uptime() - kServerSilence)
      fail_to_publish("the server takes no video");
  });
  Subscription encoded_;
};

}  // namespace

template <>
void plan_part<"publisher">(Plan& plan, Frames& frames) {
  const auto own = plan.declare<PublishSettings>();
  if (own.url.empty()) return;
  if (plan.mode == Mode::kSinglePass) return warn(kOnceIsNotLive);
  plan.facts.needs_encoder = true;
  plan.add({.tag = "publisher",
            .name = "publishing to " + redact(own.url),
            .alarm = "NO UPLINK",
            .chain = publisher_chain(own.url),
            .summary = "Publishes to " + own.url,
            .open = [&, own] {
              return own.uplink ? std::make_unique<Publisher>(own.url, frames)
                                : std::make_unique<Part>();
            }});
}

}  // namespace tpu::feed
