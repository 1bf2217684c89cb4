#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "tpuinfer/model.h"

namespace tpu::test {

/// TPUINFER_CORPUS, or else ../shared/corpus beside the checkout.
std::filesystem::path corpus_path(const std::string& relative = "");
Bytes corpus_bytes(const std::string& relative);
/// `name` has no folder and no extension.
ModelPtr corpus_model(const std::string& name);
/// Also fails the running test if the corpus is missing and CI is "true".
bool corpus_present();

}  // namespace tpu::test

#define REQUIRE_CORPUS() \
  if (!::tpu::test::corpus_present()) GTEST_SKIP() << "no corpus at " << ::tpu::test::corpus_path()
