// The formats behind picture.h. Each function throws Error.
#pragma once

#include "app/tpuctl/picture/picture.h"

namespace tpu::ctl {

Picture decode_jpeg(ByteView file);
Bytes encode_jpeg(const Picture& picture);
Picture decode_png(ByteView file);
Bytes encode_png(const Picture& picture);

/// Turns and mirrors a picture as its EXIF data, from the TIFF header on, asks. Data that is empty
/// or damaged asks for nothing.
Picture turn_upright(Picture stored, ByteView exif);

}  // namespace tpu::ctl
