// How the library fails. Besides Error, any function may throw std::bad_alloc.
#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace tpu {

/// What kind of thing went wrong.
enum class ErrorCode {
  kNotFound,         // a file or catalogue entry does not exist
  kIo,               // a file or socket could not be read or written
  kBadModel,         // the file is not a model, or is damaged
  kUnsupported,      // a sound model that needs something we cannot do
  kInvalidArgument,  // a setting, tensor or other input is wrong
  kDeviceAbsent,     // no such Coral is plugged in
  kDeviceDenied,     // this user may not open the Coral
  kDeviceBusy,       // another program has the Coral
  kFirmware,         // the Coral needs firmware that is missing, or refused it
  kDeviceFault,      // the Coral or its link failed while in use
  kCancelled,        // the caller stopped it
};

/// The library's one exception type. Its text names the cause and, where there is one, the remedy,
/// and is fit to show to a user.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  /// For programs to act on; the text may change between releases.
  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

/// Joins its arguments as a stream prints them, whatever the program's locale.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// Throws an Error whose text is concat(parts...).
template <class... Parts>
[[noreturn]] void fail(ErrorCode code, const Parts&... parts) {
  throw Error(code, concat(parts...));
}

}  // namespace tpu
