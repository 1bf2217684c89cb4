#include "app/drone-feed/base/settings.h"

namespace tpu::feed {

Keys section(const std::string& name, const SettingList& leaves, const std::vector<Flag>& flags) {
  Keys keys;
  for (const Setting& leaf : leaves) {
    Key& key = keys.emplace_back(Key{leaf});
    key.name = name + '.' + leaf.name;
    std::ranges::replace(key.name, '-', '_');
  }
  for (const Flag& flag : flags) find_key(keys, name + '.' + flag.leaf)->flag = flag;
  return keys;
}

}  // namespace tpu::feed
