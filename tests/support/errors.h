#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <string_view>

#include "tpuinfer/error.h"

namespace tpu::test {

/// For EXPECT_TRUE: the action throws an Error of that code, whose text has all those words.
::testing::AssertionResult fails_with(const std::function<void()>& action, ErrorCode code,
                                      std::initializer_list<std::string_view> words);

}  // namespace tpu::test
