#include "plugins/gst/glue/reporter.h"

#include "tpuinfer/error.h"

namespace tpu::gst {

void Reporter::open() {
  const std::string path = element_.properties().text("results-file");
  if (!path.empty()) file_.emplace(path);
}

void Reporter::report(const Report& report, bool fresh) {
  // The line goes first, so that whoever hears the message finds it in the file.
  std::exception_ptr failure;
  try {
    if (file_) file_->write(report.json);
  } catch (const Error&) {
    failure = std::current_exception();
    close();
  }
  GstStructure* fields =
      gst_structure_new(message_name_, "json", G_TYPE_STRING, report.json.c_str(), "fresh",
                        G_TYPE_BOOLEAN, gboolean{fresh}, nullptr);
  gst_element_post_message(element_.owner(),
                           gst_message_new_element(GST_OBJECT(element_.owner()), fields));
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tpu::gst
