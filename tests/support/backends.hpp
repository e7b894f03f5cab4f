#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "mppi/options.hpp"

namespace mppi::test {

struct Target {
  std::string name;
  Backend backend;
  Simd simd;
};

inline std::ostream& operator<<(std::ostream& out, const Target& target) { return out << target.name; }

inline std::vector<Target> cpu_targets() {
  const std::vector<Target> all = {{"scalar", Backend::kCpu, Simd::kScalar},
                                   {"sse4", Backend::kCpu, Simd::kSse4},
                                   {"avx2", Backend::kCpu, Simd::kAvx2},
                                   {"avx512", Backend::kCpu, Simd::kAvx512},
                                   {"neon", Backend::kCpu, Simd::kNeon}};
  std::vector<Target> available;
  for (const Target& target : all) {
    if (is_available(target.simd)) available.push_back(target);
  }
  return available;
}

/// Every instruction set of this processor, and CUDA: on a GPU or under the emulator, as the program was
/// linked.
inline std::vector<Target> all_targets() {
  std::vector<Target> targets = cpu_targets();
  targets.push_back({"cuda", Backend::kCuda, Simd::kAuto});
  return targets;
}

class OnEachTarget : public ::testing::TestWithParam<Target> {
 protected:
  /// The options, set to run on this test's target.
  static Options here(Options options = {}) {
    options.backend = GetParam().backend;
    options.simd = GetParam().simd;
    options.threads = 1;
    return options;
  }
};

/// Matches a function that throws std::invalid_argument with each of these in its message.
template <class... Text>
auto refuses_with(const Text&... text) {
  return ::testing::ThrowsMessage<std::invalid_argument>(::testing::AllOf(::testing::HasSubstr(text)...));
}

}  // namespace mppi::test

/// Declares a suite whose TEST_P cases run once for each of `targets`.
#define MPPI_SUITE_ON(Suite, targets)                                                          \
  class Suite : public ::mppi::test::OnEachTarget {}; /* NOLINT(bugprone-macro-parentheses) */ \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::ValuesIn(::mppi::test::targets()),            \
                           [](const auto& given) { return given.param.name; })
