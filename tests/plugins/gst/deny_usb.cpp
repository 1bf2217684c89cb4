// Preloaded ahead of the stand-in for libusb, this makes its Coral one that the user may not open.

extern "C" [[gnu::visibility("default")]] int libusb_open(void* /*device*/, void** /*handle*/) {
  constexpr int kErrorAccess = -3;  // LIBUSB_ERROR_ACCESS
  return kErrorAccess;
}
