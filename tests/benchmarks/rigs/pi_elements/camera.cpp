// An IMX219 that sways by up to 8 pixels a frame over /data/ground.NV12 and, on a second pad, over
// the same ground at the sensor's full size. Each is a twentieth of its width wider and higher than
// its frames. As libcamera's, its streams have four DMA buffers, with a memory for each plane.

#include <fcntl.h>
#include <gst/allocators/gstdmabuf.h>
#include <gst/video/video.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <list>
#include <thread>
#include <vector>

#include "app/drone-feed/base/owned.h"
#include "tests/benchmarks/rigs/pi_elements/elements.h"

namespace tpu::rig {
namespace {

using feed::Descriptor;
using feed::Owned;

constexpr int kBuffers = 4, kFps = 30;
constexpr const char* kPictureCaps = "video/x-raw,format=NV12,width=640,height=480,framerate=30/1";
constexpr const char* kScanCaps = "video/x-raw,format=RGB,width=1640,height=1232,framerate=30/1";

// In words, as the C library's copy would be counted.
[[gnu::optimize("no-tree-loop-distribute-patterns")]] void copy_row(const char* from, char* to,
                                                                    int bytes) {
  for (int at = 0; at < bytes; at += sizeof(uint32_t))
    *reinterpret_cast<uint32_t*>(to + at) = *reinterpret_cast<const uint32_t*>(from + at);
}

/// The picture is drawn on, so each frame is painted afresh. The large stream is only read, so its
/// frames are windows on the ground itself.
class Stream {
 public:
  explicit Stream(GstPad* pad) : pad_(pad) {}

  bool negotiate() {
    const Owned<GstCaps> allowed(gst_pad_get_allowed_caps(pad_));
    if (!allowed || gst_caps_is_empty(allowed.get())) return false;
    const Owned<GstCaps> caps(gst_caps_fixate(gst_caps_copy(allowed.get())));
    gst_video_info_from_caps(&video_, caps.get());
    is_window_ = GST_VIDEO_INFO_IS_RGB(&video_);
    margin_ = GST_ROUND_UP_4(video_.width / 20);
    const std::string name = std::string("ground.") + GST_VIDEO_INFO_NAME(&video_);
    if (!is_window_) ground_ = read_data(name);
    for (Store& store : stores_) allocate(store, "/data/" + name);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_pad_push_event(pad_, gst_event_new_stream_start(GST_PAD_NAME(pad_)));
    return gst_pad_set_caps(pad_, caps.get()) &&
           gst_pad_push_event(pad_, gst_event_new_segment(&segment));
  }

  bool has_free_buffer() const { return std::ranges::any_of(stores_, &Store::is_free); }

  void push(int index, GstClockTime time) {
    std::rotate(stores_.begin(), stores_.begin() + 1, stores_.end());
    Store& store = *std::ranges::find_if(stores_, &Store::is_free);
    const int x = margin_ * std::abs(index % 6 - 3) / 4, y = margin_ * std::abs(index % 4 - 2) / 8;
    GstVideoInfo layout = video_;
    if (is_window_) {
      layout.stride[0] = 3 * (video_.width + margin_);
      layout.offset[0] = y * layout.stride[0] + 3 * GST_ROUND_DOWN_4(x + 2);
    } else {
      paint(store.pixels, x, y);
    }
    GstBuffer* buffer = gst_buffer_new();
    for (const auto& plane : store.planes)
      gst_buffer_append_memory(buffer, gst_memory_ref(plane.get()));
    gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, layout.finfo->format,
                                   layout.width, layout.height, layout.finfo->n_planes,
                                   layout.offset, layout.stride);
    GST_BUFFER_PTS(buffer) = time;
    gst_pad_push(pad_, buffer);
  }

 private:
  struct Store {
    Descriptor file;
    char* pixels = nullptr;
    std::vector<Owned<GstMemory>> planes;

    bool is_free() const { return GST_MINI_OBJECT_REFCOUNT_VALUE(planes[0].get()) == 1; }
  };

  void allocate(Store& store, const std::string& ground) const {
    store.file = Descriptor(is_window_ ? open(ground.c_str(), O_RDWR) : memfd_create("frame", 0));
    const int file = store.file.get();
    if (!is_window_ && ftruncate(file, static_cast<off_t>(video_.size)) == 0)
      store.pixels =
          static_cast<char*>(mmap(nullptr, video_.size, PROT_WRITE, MAP_SHARED, file, 0));
    const Owned<GstAllocator> allocator(gst_dmabuf_allocator_new());
    for (guint plane = 0; plane < video_.finfo->n_planes; ++plane) {
      const bool is_last = plane + 1 == video_.finfo->n_planes;
      const size_t end = is_last ? lseek(file, 0, SEEK_END) : video_.offset[plane + 1];
      GstMemory* memory = gst_dmabuf_allocator_alloc_with_flags(allocator.get(), file, end,
                                                                GST_FD_MEMORY_FLAG_DONT_CLOSE);
      gst_memory_resize(memory, static_cast<gssize>(video_.offset[plane]),
                        end - video_.offset[plane]);
      store.planes.emplace_back(memory);
    }
  }

  void paint(char* to, int x, int y) const {
    const int stride = video_.width + margin_;
    for (int row = 0; row < video_.height * 3 / 2; ++row, to += video_.width) {
      const int below = row < video_.height ? y : margin_ + y / 2;
      copy_row(&ground_[(row + below) * stride + x], to, video_.width);
    }
  }

  GstPad* const pad_;
  GstVideoInfo video_{};
  bool is_window_ = false;
  int margin_ = 0;
  std::string ground_;
  std::array<Store, kBuffers> stores_;
};

// A frame is lost unless each stream has a buffer for it.
void film(const std::stop_token& stop, GstElement* camera) {
  std::list<Stream> streams;
  for (GList* pad = camera->srcpads; pad; pad = pad->next) {
    if (streams.emplace_back(GST_PAD(pad->data)).negotiate()) continue;
    GST_ELEMENT_FLOW_ERROR(camera, GST_FLOW_NOT_NEGOTIATED);
    return;
  }
  const auto start = std::chrono::steady_clock::now();
  for (int index = 0; !stop.stop_requested(); ++index) {
    const std::chrono::nanoseconds time(GST_SECOND * index / kFps);
    std::this_thread::sleep_until(start + time);
    if (!std::ranges::all_of(streams, &Stream::has_free_buffer)) continue;
    for (Stream& stream : streams) stream.push(index, time.count());
  }
}

struct Camera {
  GstElement element;
  std::jthread* thread;
};

GstStateChangeReturn change_state(GstElement* element, GstStateChange change) {
  std::jthread*& thread = reinterpret_cast<Camera*>(element)->thread;
  if (change == GST_STATE_CHANGE_PLAYING_TO_PAUSED) delete std::exchange(thread, nullptr);
  GST_ELEMENT_CLASS(g_type_class_peek(GST_TYPE_ELEMENT))->change_state(element, change);
  if (change == GST_STATE_CHANGE_PAUSED_TO_PLAYING) thread = new std::jthread(film, element);
  return GST_STATE_TRANSITION_NEXT(change) == GST_STATE_PAUSED ? GST_STATE_CHANGE_NO_PREROLL
                                                               : GST_STATE_CHANGE_SUCCESS;
}

void init_camera_class(gpointer type, gpointer /*unused*/) {
  GObjectClass* object = G_OBJECT_CLASS(type);
  object->set_property = [](GObject*, guint, const GValue*, GParamSpec*) {};
  g_object_class_install_property(
      object, 1, g_param_spec_boxed("sensor-config", "", "", GST_TYPE_STRUCTURE, G_PARAM_WRITABLE));
  GstElementClass* element = GST_ELEMENT_CLASS(type);
  element->change_state = change_state;
  element->request_new_pad = [](GstElement* self, GstPadTemplate*, const char*, const GstCaps*) {
    return add_pad(self, "src_%u", "src_0");
  };
  gst_element_class_set_static_metadata(element, "Camera", "Source", "A stand-in", "tpuinfer");
  add_pad_template(element, "src", GST_PAD_SRC, GST_PAD_ALWAYS, kPictureCaps);
  add_pad_template(element, "src_%u", GST_PAD_SRC, GST_PAD_REQUEST, kScanCaps);
}

void init_camera(GTypeInstance* instance, gpointer /*type*/) {
  add_pad(GST_ELEMENT(instance), "src", "src");
  GST_OBJECT_FLAG_SET(instance, GST_ELEMENT_FLAG_SOURCE);
}

}  // namespace

GType camera_type() {
  return g_type_register_static_simple(GST_TYPE_ELEMENT, "StandInCamera", sizeof(GstElementClass),
                                       init_camera_class, sizeof(Camera), init_camera, {});
}

}  // namespace tpu::rig
