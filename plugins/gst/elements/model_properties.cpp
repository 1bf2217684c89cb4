#include "plugins/gst/elements/model_properties.h"

#include "plugins/vision/analyzer.h"

namespace tpu::gst {

std::vector<GParamSpec*> model_properties(const char* model_blurb) {
  using vision::InputRange;
  return {
      text_property({"model", "Model", model_blurb}),
      texts_property({"segments", "Further segments",
                      "The files after the first of a model that was split across Corals, in "
                      "order, as in segments=\"<second.tflite,third.tflite>\""}),
      choice_property(
          {"backend", "Backend",
           "Where the model runs. For X_edgetpu.tflite, cpu and sim need X.tflite beside it"},
          "GstTpuBackend",
          {{Backend::kAuto, "auto", "A compiled model on a Coral, a plain one on the CPU"},
           {Backend::kUsb, "usb", "A Coral USB Accelerator"},
           {Backend::kCpu, "cpu", "The host's processor"},
           {Backend::kSim, "sim", "The whole driver, against a simulated Coral"}}),
      text_property({"device", "Device",
                     "Which Coral: usb (the first free one), usb:N (counting from 0), or a port "
                     "path such as usb:1-1.2, as 'tpuctl list' shows"},
                    "usb"),
      choice_property({"clock", "Clock", "The Coral's speed. A slower one draws less current"},
                      "GstTpuClock",
                      {{ClockRate::kHigh, "high", "Half of the maximum"},
                       {ClockRate::kLow, "low", "An eighth of the maximum"},
                       {ClockRate::kMedium, "medium", "A quarter of the maximum"},
                       {ClockRate::kMax, "max", "The maximum; the Coral gets hot to the touch"}}),
      text_property({"firmware", "Firmware",
                     "The image to send to a Coral that is in its boot loader. Unset: the one "
                     "that 'tpuctl fetch' installed"}),
      choice_property(
          {"kernels", "Host kernels", "The arithmetic of the operators that run on the host"},
          "GstTpuKernels",
          {{Kernels::kFast, "fast", "The quickest there is; it may round differently"},
           {Kernels::kReference, "reference", "Equal to TensorFlow Lite's reference kernels"}}),
      flag_property({"large-chunks", "Large chunks",
                     "On USB 2.0, read 1024-byte chunks in place of 256-byte ones, for far less "
                     "host CPU. Google's runtime avoids this; test it on your board first"},
                    false),
      flag_property({"read-temperature", "Read temperature",
                     "Power the Coral's temperature sensor, and give a hot chip less work"},
                    false),
      choice_property(
          {"input-range", "Input range",
           "The real values that the model expects for pixels 0 to 255"},
          "GstTpuInputRange",
          {{InputRange::kAuto, "auto", "From the model's metadata, family and quantisation"},
           {InputRange::kZeroToOne, "0..1", "Black is 0 and white is 1"},
           {InputRange::kMinusOneToOne, "-1..1", "Black is -1 and white is 1"},
           {InputRange::kZeroTo255, "0..255", "Pixel values as they are"},
           {InputRange::kImagenet, "imagenet", "Less ImageNet's mean, over its deviation"}}),
  };
}

store::ModelRequest model_request(Element& element) {
  const Properties& properties = element.properties();
  store::ModelRequest request{.model = properties.text("model"),
                              .segments = properties.texts("segments"),
                              .firmware = properties.text("firmware")};
  SessionOptions& session = request.session;
  session.backend = properties.choice<Backend>("backend");
  session.kernels = properties.choice<Kernels>("kernels");
  session.clock = properties.choice<ClockRate>("clock");
  session.large_chunks = properties.flag("large-chunks");
  session.read_temperature = properties.flag("read-temperature");
  if (const std::string device = properties.text("device"); !device.empty())
    session.device = device;
  session.on_warning = [&element](const std::string& text) { element.warnings().add(text); };
  return request;
}

}  // namespace tpu::gst
