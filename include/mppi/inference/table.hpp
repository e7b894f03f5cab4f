#pragma once

#include <vector>

namespace mppi::inference {

/// A matrix or a sequence of vectors, row by row. It is no Eigen type, because Eigen's heap alignment depends
/// on -march, which may differ between a program and this library. Results over time are indexed
/// [step][state].
using Table = std::vector<std::vector<double>>;

}  // namespace mppi::inference
