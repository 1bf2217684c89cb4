// Preloaded in the guest. libcamera's virtual camera fills each frame with this function of libyuv,
// so ours makes it film the demo flight at 30 frames a second. It also counts whole-frame copies.
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { kFrames = 60, kPeriodNs = 1000000000 / 30, kSilenceSeconds = 4 };

static int frames[2];  // of the picture, and of the larger stream

static void wait_for_next_frame(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  const struct timespec rest = {0, kPeriodNs - now.tv_nsec % kPeriodNs};
  nanosleep(&rest, NULL);
  if (unlink("/tmp/fall-silent") == 0) sleep(kSilenceSeconds);
}

int ARGBToNV12(const uint8_t* pattern, int pattern_stride, uint8_t* luma, int luma_stride,
               uint8_t* chroma, int chroma_stride, int width, int height) {
  static int films[2];
  const int large = width > 1000;
  if (!films[large]) films[large] = open(large ? "/rig/scan.nv12" : "/rig/flight.nv12", O_RDONLY);
  const int flight = films[large];
  // The virtual camera crashes if its thread is interrupted just after it completes a request.
  sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1});
  if (!large) wait_for_next_frame();

  const ssize_t size = (ssize_t)width * height;
  const off_t start = frames[large]++ % kFrames * size * 3 / 2;
  return pread(flight, luma, size, start) != size ||
         pread(flight, chroma, size / 2, start + size) != size / 2;
}

static _Atomic int copies;

int gst_video_frame_copy(void* to, const void* from) {
  static int (*real)(void*, const void*);
  if (!real) real = dlsym(dlopen("libgstvideo-1.0.so.0", RTLD_NOW), "gst_video_frame_copy");
  ++copies;
  return real(to, from);
}

__attribute__((destructor)) static void report(void) {
  fprintf(stderr, "copies=%d large_frames=%d\n", copies, frames[1]);
}
