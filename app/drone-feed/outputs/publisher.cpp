// Sends the stream to a media server over RTSP, for more viewers than an aircraft can serve.
#include "app/drone-feed/base/log.h"
#include "app/drone-feed/outputs/encoded_inlet.h"
#include "app/drone-feed/outputs/output.h"
#include "app/drone-feed/video/plans.h"

namespace tpu::feed {
namespace {

using namespace std::chrono_literals;

constexpr auto kPublisherBacklog = 1s;
constexpr std::chrono::microseconds kServerSilence = 5s;

// TCP crosses a mobile network's address translation, and shows when the server has gone.
Chain publisher_chain(const std::string& url) {
  return {encoded_inlet(true),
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

class Publisher final : public Output {
 public:
  explicit Publisher(const std::string& url)
      : url_(url),
        pipeline_("publishing", publisher_chain(url), {.on_error = fail_to_publish}),
        inlet_(pipeline_.find("appsrc"), kPublisherBacklog, EncodedInlet::Times::kFromZero) {
    // The stream is described only to a server that has answered.
    const auto on_description =
        +[](GstElement*, gpointer /*description*/, Publisher* self) { self->is_connected_ = true; };
    g_signal_connect(pipeline_.find("rtspclientsink"), "update-sdp", G_CALLBACK(on_description),
                     this);
    pipeline_.start();
  }

  void take_encoded(const Frame& frame) override {
    if (inlet_.push(frame))
      behind_since_ = Nanoseconds::max();
    else if (behind_since_.load() == Nanoseconds::max())
      behind_since_ = uptime();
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
};

}  // namespace

std::optional<OutputPlan> plan_publisher(const Settings& settings) {
  const std::string& url = settings.publish_url;
  if (url.empty()) return std::nullopt;
  return OutputPlan{.name = "publishing to " + redact(url),
                    .alarm = "NO UPLINK",
                    .needs_encoder = true,
                    .heading = "publisher",
                    .chain = publisher_chain(url),
                    .summary = "Publishes to " + url,
                    .open = [url](OutputHost&) { return std::make_unique<Publisher>(url); }};
}

}  // namespace tpu::feed
