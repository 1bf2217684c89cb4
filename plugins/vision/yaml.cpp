#include "plugins/vision/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>

namespace tpu::vision {
namespace {

class YamlTreeBuilder final : public YAML::EventHandler {
 public:
  explicit YamlTreeBuilder(std::deque<YamlNode>& nodes) : nodes_(nodes) {}

 private:
  using Anchor = YAML::anchor_t;
  using Mark = YAML::Mark;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(const Mark&) override {}
  void OnDocumentEnd() override {}
  void OnNull(const Mark& mark, Anchor anchor) override { add(YamlNode::kNull, mark, anchor); }
  void OnAlias(const Mark&, Anchor anchor) override { attach(anchored_.at(anchor)); }
  void OnScalar(const Mark& mark, const std::string&, Anchor anchor,
                const std::string& text) override {
    add(YamlNode::kScalar, mark, anchor)->text = text;
  }
  void OnSequenceStart(const Mark& mark, const std::string&, Anchor anchor, Style) override {
    open_.push_back(add(YamlNode::kSequence, mark, anchor));
  }
  void OnSequenceEnd() override { open_.pop_back(); }
  void OnMapStart(const Mark& mark, const std::string&, Anchor anchor, Style) override {
    open_.push_back(add(YamlNode::kMap, mark, anchor));
  }
  void OnMapEnd() override {
    YamlNode& map = *open_.back();
    const std::vector<const YamlNode*> items = std::exchange(map.items, {});
    for (size_t at = 1; at < items.size(); at += 2)
      map.entries.emplace_back(items[at - 1], items[at]);
    open_.pop_back();
  }

  YamlNode* add(YamlNode::Kind kind, const Mark& mark, Anchor anchor) {
    nodes_.push_back({.kind = kind, .offset = static_cast<size_t>(mark.pos)});
    attach(&nodes_.back());
    return anchored_[anchor] = &nodes_.back();
  }

  void attach(const YamlNode* node) {
    if (!open_.empty()) open_.back()->items.push_back(node);
  }

  std::deque<YamlNode>& nodes_;
  std::vector<YamlNode*> open_;
  std::map<Anchor, YamlNode*> anchored_;
};

}  // namespace

YamlDocument::YamlDocument(const std::string& text) {
  std::istringstream stream(text);
  YamlTreeBuilder builder(nodes_);
  YAML::Parser(stream).HandleNextDocument(builder);
  if (nodes_.empty()) nodes_.emplace_back();
}

}  // namespace tpu::vision
