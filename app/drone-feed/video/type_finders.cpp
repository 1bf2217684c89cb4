#include "app/drone-feed/video/type_finders.h"

#include <gst/base/gsttypefindhelper.h>

#include <filesystem>
#include <fstream>
#include <vector>

#include "app/drone-feed/base/owned.h"

namespace tpu::feed {

void recognise_without_ffmpeg(const std::string& path) {
  // What is read from a pipe would be lost.
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return;
  std::vector<char> start(size_t{64} << 10);
  std::ifstream file(path, std::ios::binary);
  file.read(start.data(), static_cast<std::streamsize>(start.size()));
  if (file.gcount() == 0) return;

  GstRegistry* registry = gst_registry_get();
  GList* features = gst_registry_get_feature_list_by_plugin(registry, "libav");
  std::vector<GstPluginFeature*> finders;
  for (const GList* each = features; each; each = each->next) {
    if (GST_IS_TYPE_FIND_FACTORY(each->data)) finders.push_back(GST_PLUGIN_FEATURE(each->data));
  }
  for (GstPluginFeature* finder : finders) gst_registry_remove_feature(registry, finder);
  GstTypeFindProbability certainty = GST_TYPE_FIND_NONE;
  const Owned<GstCaps> kind(gst_type_find_helper_for_data(
      nullptr, reinterpret_cast<const guint8*>(start.data()), file.gcount(), &certainty));
  if (certainty < GST_TYPE_FIND_LIKELY) {
    for (GstPluginFeature* finder : finders) gst_registry_add_feature(registry, finder);
  }
  gst_plugin_feature_list_free(features);
}

}  // namespace tpu::feed
