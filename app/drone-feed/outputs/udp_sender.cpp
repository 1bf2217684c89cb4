// Sends RTP over UDP, for QGroundControl or wfb-ng.
#include "app/drone-feed/base/frames.h"
#include "app/drone-feed/base/part.h"
#include "app/drone-feed/config/addresses.h"
#include "app/drone-feed/outputs/encoded_inlet.h"

namespace tpu::feed {
namespace {

struct UdpSettings {
  std::optional<Endpoint> to;

  Keys keys() {
    return section(
        "udp",
        {destination("destination", to,
                     "Send RTP here, with payload type 96, for QGroundControl or wfb-ng")},
        {{"--udp", "destination", "HOST:PORT"}});
  }
};

Chain sender_chain(const Endpoint& destination) {
  ElementPlan sink{"udpsink",
                   {{"host", destination.host},
                    {"port", concat(destination.port)},
                    {"bind-address", destination.sender().host},
                    {"sync", "false"},
                    {"async", "false"}}};
  return {inlet("udp"), payloader(), sink};
}

class UdpSender final : public Part {
 public:
  UdpSender(const Endpoint& destination, Frames& frames)
      : destination_(destination),
        pipeline_("UDP output", sender_chain(destination.resolved()), {}),
        inlet_(pipeline_.find("appsrc"), std::chrono::milliseconds(500),
               EncodedInlet::Times::kKept) {
    pipeline_.start();
    encoded_ = frames.watch_encoded([this](const Frame& frame) { inlet_.push(frame); });
  }

  void announce() const override {
    say("RTP:       to ", destination_.text(), ", H.264 as payload 96");
  }

 private:
  Endpoint destination_;
  Pipeline pipeline_;
  EncodedInlet inlet_;
  Subscription encoded_;
};

}  // namespace

template <>
void plan_part<"udp">(Plan& plan, Frames& frames) {
  const std::optional<Endpoint> to = plan.declare<UdpSettings>().to;
  if (!to) return;
  plan.facts.needs_encoder = true;
  plan.facts.udp_port = to->port;
  plan.add({.tag = "udp", .name = "the UDP output", .chain = sender_chain(*to), .open = [&, to] {
              return std::make_unique<UdpSender>(*to, frames);
            }});
}

}  // namespace tpu::feed
