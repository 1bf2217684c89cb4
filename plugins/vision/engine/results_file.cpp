#include "plugins/vision/engine/results_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "plugins/vision/engine/whole_writes.h"
#include "tpuinfer/error.h"

namespace tpu::vision {

ResultsFile::ResultsFile(std::filesystem::path path)
    : path_(std::move(path)),
      descriptor_(path_ == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                               : open(path_.c_str(),
                                      O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666)) {
  if (descriptor_ >= 0) return;
  const std::string cause = std::generic_category().message(errno);
  fail(ErrorCode::kIo, "cannot create the results file '", path_.string(), "': ", cause,
       ". Set results-file to a file in a folder that exists and that you may write to.");
}

ResultsFile::~ResultsFile() { close(descriptor_); }

void ResultsFile::write(std::string_view line) {
  line_.assign(line).push_back('\n');
  if (const int cause = write_whole(descriptor_, line_)) {
    fail(ErrorCode::kIo, "cannot write to the results file '", path_.string(),
         "': ", std::generic_category().message(cause),
         ". It ends here; free some space or set results-file to another disk.");
  }
}

}  // namespace tpu::vision
