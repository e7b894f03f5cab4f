// Assertions that the tests of the discrete solvers share.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace mppi::inference {

/// Equal infinities match.
inline void expect_near(const std::vector<double>& actual, const std::vector<double>& expected,
                        double tolerance = 1e-6) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] == expected[i]) continue;
    ASSERT_NEAR(actual[i], expected[i], tolerance) << "at index " << i;
  }
}

inline void expect_refusal(const std::string& cause, const std::function<void()>& call) {
  try {
    call();
    ADD_FAILURE() << "accepted, instead of: " << cause;
  } catch (const std::invalid_argument& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, error.what());
  }
}

}  // namespace mppi::inference
