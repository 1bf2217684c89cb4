#include "tests/app/drone-feed/stand_in_encoder.h"

#include <gst/allocators/gstdmabuf.h>
#include <gst/gst.h>
#include <sys/stat.h>

#include <initializer_list>

namespace tpu::test {
namespace {

using Fault = StandInEncoder::Fault;

StandInEncoder shared;

struct Element {
  GstBin bin;
  bool imports, started;
};

enum Property { kControls = 1, kInputMode };

bool import(GstBuffer* buffer) {
  GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
  struct stat file {};
  if (gst_buffer_n_memory(buffer) != 1 || !gst_is_dmabuf_memory(memory)) return false;
  fstat(gst_dmabuf_memory_get_fd(memory), &file);
  shared.last_import = static_cast<int>(file.st_ino);
  return true;
}

GstPadProbeReturn on_buffer(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer self) {
  auto& element = *static_cast<Element*>(self);
  shared.starts += !element.started;
  element.started = true;
  while (shared.fault == Fault::kHangs) g_usleep(1000);
  const Fault fault = shared.fault;
  if (fault == Fault::kSwallows) return GST_PAD_PROBE_DROP;
  const bool refused = fault == Fault::kRefusesAll ||
                       (element.imports && (fault == Fault::kRefusesImport ||
                                            !import(GST_PAD_PROBE_INFO_BUFFER(info))));
  if (!refused) return GST_PAD_PROBE_OK;
  GST_ELEMENT_ERROR(self, RESOURCE, FAILED, ("Failed to process frame."), (nullptr));
  return GST_PAD_PROBE_DROP;
}

void make_element(GTypeInstance* self, gpointer /*type*/) {
  GstElement* x264 = gst_element_factory_make("x264enc", nullptr);
  gst_util_set_object_arg(G_OBJECT(x264), "tune", "zerolatency");
  gst_bin_add(GST_BIN(self), x264);
  for (const char* name : {"sink", "src"}) {
    g_autoptr(GstPad) inner = gst_element_get_static_pad(x264, name);
    GstPad* outer = gst_ghost_pad_new(name, inner);
    if (GST_PAD_IS_SINK(outer)) {
      gst_pad_add_probe(outer, GST_PAD_PROBE_TYPE_BUFFER, on_buffer, self, nullptr);
    }
    gst_element_add_pad(GST_ELEMENT(self), outer);
  }
}

void make_class(gpointer type, gpointer /*unused*/) {
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(type), "Stand-in", "Encoder",
                                        "A stand-in", "tpuinfer");
  GObjectClass* object = G_OBJECT_CLASS(type);
  object->set_property = [](GObject* self, guint id, const GValue* /*value*/, GParamSpec*) {
    if (id == kInputMode) reinterpret_cast<Element*>(self)->imports = true;
  };
  g_object_class_install_property(
      object, kControls, g_param_spec_string("extra-controls", "", "", "", G_PARAM_WRITABLE));
  g_object_class_install_property(
      object, kInputMode, g_param_spec_string("output-io-mode", "", "", "", G_PARAM_WRITABLE));
}

}  // namespace

StandInEncoder& StandInEncoder::install() {
  static const GType type =
      g_type_register_static_simple(GST_TYPE_BIN, "StandInEncoder", sizeof(GstBinClass), make_class,
                                    sizeof(Element), make_element, GTypeFlags{});
  gst_element_register(nullptr, "v4l2h264enc", GST_RANK_NONE, type);
  shared.fault = Fault::kNone;
  shared.starts = shared.last_import = 0;
  return shared;
}

}  // namespace tpu::test
