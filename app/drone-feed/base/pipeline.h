// drone-feed is several small pipelines that hand buffers to each other by reference. One can then
// fail, stall or be rebuilt while the others run.
#pragma once

#include <gst/app/gstappsrc.h>
#include <gst/video/video.h>

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "app/drone-feed/base/chain.h"
#include "app/drone-feed/base/loop.h"
#include "app/drone-feed/base/owned.h"

namespace tpu::feed {

/// With our own plugin. Throws Error.
void start_gstreamer();

/// A picture, raw or encoded, with its format.
struct Frame {
  Owned<GstBuffer> buffer;
  Owned<GstCaps> caps;

  /// Another reference to the same picture.
  Frame share() const;
  /// The same picture in memory of its own, which no camera or encoder waits to get back.
  Frame copy() const;
  /// The same view with more pixels, if a picture that has not been drawn on has one.
  std::optional<Frame> scan() const;
  Nanoseconds time() const { return Nanoseconds(GST_BUFFER_PTS(buffer.get())); }
  /// Leaves the pixels where they are.
  void set_time(Nanoseconds time);
  bool is_keyframe() const;
  /// Throws Error if the caps are not those of video.
  GstVideoInfo info() const;
};

using FrameHandler = std::function<void(Frame)>;
using FrameViewer = std::function<void(const Frame&)>;

void push_frame(GstElement* appsrc, Frame frame);

class Pipeline {
 public:
  struct Handlers {
    /// On the streaming thread. It takes each buffer in place of the last element, so it holds the
    /// only reference, and a later stage can draw on the picture without copying it. The
    /// timestamp is running time.
    FrameHandler on_frame;
    /// The rest run on the loop that made the pipeline, and may destroy the pipeline. With no
    /// `on_error`, an error ends that loop, as an exception from any handler does.
    std::function<void(const std::string&)> on_error;
    std::function<void()> on_end;
  };

  /// Throws Error. `name` starts the pipeline's warnings.
  Pipeline(const std::string& name, const Chain& chain, Handlers handlers);
  Pipeline(const Pipeline&) = delete;
  ~Pipeline();

  /// Throws Error with the reason that the failing element gave.
  void start();
  /// Those that the loop has not yet printed, and now will not.
  std::vector<std::string> take_warnings();
  /// Returns once no handler is running on a streaming thread.
  void stop();
  /// These two are for a chain that begins with an appsrc.
  void push(Frame frame) { push_frame(elements_.front(), std::move(frame)); }
  /// Lets what is queued through, for up to two seconds.
  void drain();
  bool rewind();
  /// Before start(). The viewer is lent each frame on its way into the element, on the streaming
  /// thread. It keeps no reference, so the element can still work in place.
  void view_input_of(GstElement* element, FrameViewer viewer);
  /// The first element from that factory, or null.
  GstElement* find(std::string_view factory) const;

 private:
  static GstPadProbeReturn on_probe(GstPad* pad, GstPadProbeInfo* info, gpointer self);
  void note(GstEvent* event);
  void take(GstPad* pad, GstBuffer* buffer);
  GstPadProbeReturn handle(GstPad* pad, GstPadProbeInfo* info);

  Loop& loop_ = Loop::current();
  Handlers handlers_;
  std::list<FrameViewer> viewers_;
  std::string name_;
  std::mutex mutex_;  // covers ended_
  std::condition_variable end_reached_;
  bool ended_ = false;
  GstSegment segment_{};  // the streaming thread's
  Owned<GstElement> pipeline_;
  std::vector<GstElement*> elements_;
  Watch bus_watch_;
};

/// Runs the chain until it gives such a frame. False if it ends or fails first.
bool gives_frame(const std::string& name, const Chain& chain,
                 const std::function<bool(const Frame&)>& is_wanted);

}  // namespace tpu::feed
