#include "tests/support/errors.h"

namespace tpu::test {

::testing::AssertionResult fails_with(const std::function<void()>& action, ErrorCode code,
                                      std::initializer_list<std::string_view> words) {
  try {
    action();
  } catch (const Error& error) {
    const std::string_view text = error.what();
    if (error.code() != code)
      return ::testing::AssertionFailure()
             << "error code " << static_cast<int>(error.code()) << ": " << text;
    for (const std::string_view word : words)
      if (text.find(word) == std::string_view::npos)
        return ::testing::AssertionFailure() << "no '" << word << "' in: " << text;
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace tpu::test
