// Random inputs for the property tests.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace mppi::test {

inline int draw_count(int least, int most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

inline double draw_between(double least, double most) {
  return least + (most - least) * draw_count(0, 1000) / 1000;
}

}  // namespace mppi::test
