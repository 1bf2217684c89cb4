// Sends RTP over UDP, for QGroundControl or wfb-ng.
#include "app/drone-feed/base/log.h"
#include "app/drone-feed/outputs/encoded_inlet.h"
#include "app/drone-feed/outputs/output.h"
#include "app/drone-feed/video/plans.h"

namespace tpu::feed {
namespace {

Chain sender_chain(const Endpoint& destination) {
  ElementPlan sink{"udpsink",
                   {{"host", destination.host},
                    {"port", concat(destination.port)},
                    {"bind-address", destination.sender().host},
                    {"sync", "false"},
                    {"async", "false"}}};
  return {encoded_inlet(true), payloader(), sink};
}

class UdpSender final : public Output {
 public:
  explicit UdpSender(const Endpoint& destination)
      : destination_(destination),
        pipeline_("UDP output", sender_chain(destination.resolved()), {}),
        inlet_(pipeline_.find("appsrc"), std::chrono::milliseconds(500),
               EncodedInlet::Times::kKept) {
    pipeline_.start();
  }

  void take_encoded(const Frame& frame) override { inlet_.push(frame); }
  void announce() const override {
    say("RTP:       to ", destination_.text(), ", H.264 as payload 96");
  }

 private:
  Endpoint destination_;
  Pipeline pipeline_;
  EncodedInlet inlet_;
};

}  // namespace

std::optional<OutputPlan> plan_udp(const Settings& settings) {
  if (!settings.udp) return std::nullopt;
  return OutputPlan{
      .name = "the UDP output",
      .needs_encoder = true,
      .heading = "udp",
      .chain = sender_chain(*settings.udp),
      .open = [to = *settings.udp](OutputHost&) { return std::make_unique<UdpSender>(to); }};
}

}  // namespace tpu::feed
