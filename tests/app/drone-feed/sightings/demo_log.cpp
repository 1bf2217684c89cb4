// demo_log SECONDS FILE: writes the demo flight's telemetry as a .tlog, and prints as JSON where
// the gates, pads and cones that it passes really are.
#include <fstream>
#include <iomanip>
#include <iostream>
#include <utility>

#include "app/drone-feed/flight/mavlink/writing.h"
#include "app/drone-feed/flight/telemetry/demo_autopilot.h"
#include "plugins/vision/demo/course.h"
#include "plugins/vision/demo/flight.h"

int main(int count, char** arguments) try {
  using namespace tpu;
  using std::chrono::milliseconds;
  if (count != 3) return 2;
  const int seconds = std::stoi(arguments[1]);
  const UtcTime start(std::chrono::seconds(1'750'000'000));
  std::ofstream log(arguments[2], std::ios::binary);
  for (milliseconds time(0); time <= std::chrono::seconds(seconds); time += milliseconds(50)) {
    for (const reading::Reading& one : feed::demo_readings(time.count() / 1000.0)) {
      for (const uint8_t byte :
           mavlink::log_entry(start + time, mavlink::write_report(one, time))) {
        log.put(static_cast<char>(byte));
      }
    }
  }

  const vision::demo::Course course(1);
  std::vector<vision::demo::Prop> props;
  const char* separator = "[";
  for (int second = 0; second < seconds + 20; ++second) {
    const vision::demo::Camera camera = course.camera_at(second);
    const double flown = course.camera_at(second + 1).north - camera.north;
    course.find_props(camera, props);
    for (const vision::demo::Prop& prop : props) {
      const auto kind = static_cast<size_t>(prop.kind);
      if (kind >= vision::kFlightLabels.size() || prop.place.z < 0 || prop.place.z >= flown)
        continue;
      const vision::Place place =
          moved(feed::kDemoOrigin, {camera.north + prop.place.z, camera.east + prop.place.x});
      std::cout << std::exchange(separator, ",") << std::setprecision(11) << R"({"label": ")"
                << vision::kFlightLabels[kind] << R"(", "lat": )" << place.latitude
                << R"(, "lon": )" << place.longitude << R"(, "passed": )"
                << second + prop.place.z / flown << "}\n";
    }
  }
  std::cout << "]\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
