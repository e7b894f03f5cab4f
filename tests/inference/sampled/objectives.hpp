// Problems for PI2 and the cross-entropy method whose answers are known, for the tests and the benchmarks.
#pragma once

#include <cmath>

#include "mppi/inference/pi2.hpp"
#include "mppi/inference/rare_event.hpp"

namespace mppi::inference::objectives {

/// Every degree of freedom should pass `via` at step 30 and end at 1.
template <int Dofs>
struct ViaPoint {
  static constexpr int kDofs = Dofs;
  Vec<float, Dofs> via = Vec<float, Dofs>::Constant(0.25F);

  template <class S>
  S running(const Motion<S, Dofs>& motion, int step) const {
    return step == 30 ? 1000.0F * (motion.position - via).squaredNorm() : S(0.0F);
  }

  template <class S>
  S terminal(const Vec<S, Dofs>& position, const Vec<S, Dofs>& /*velocity*/) const {
    return 1000.0F * (position - Vec<float, Dofs>::Ones()).squaredNorm();
  }
};

inline Dmp unforced_reach(int dofs) {
  return {std::vector<double>(dofs, 0), std::vector<double>(dofs, 1), Table(dofs, std::vector<double>(10))};
}

inline constexpr float kCentre[] = {1, -2, 0.5F, 3, -1};

/// Rastrigin's function round kCentre. 10 - 10 cos 2a is written as 20 sin^2 a, which a float can resolve.
struct Rastrigin {
  template <class Point>
  auto operator()(const Point& x) const {
    decltype(x[0] + x[0]) sum(0.0F);
    for (int i = 0; i < static_cast<int>(x.size()); ++i) {
      const auto d = x[i] - kCentre[i % 5];
      sum += d * d + 20.0F * square(mppi::sin(kPi * d));
    }
    return sum;
  }
};

/// Minus the weight of a cut through a complete graph.
class MinusCut {
 public:
  explicit MinusCut(int nodes) {
    for (int i = 0; i < nodes; ++i) {
      for (int j = 0; j < i; ++j) weights_.push_back(static_cast<float>((i * j + 3 * (i + j)) % 11));
    }
  }

  template <class Bits>
  auto operator()(const Bits& side) const {
    using S = decltype(side[0] + side[0]);
    S sum(0.0F);
    const float* weight = weights_.data();
    for (int i = 1; i < static_cast<int>(side.size()); ++i) {
      S row(0.0F);
      for (int j = 0; j < i; ++j) row += *weight++ * mppi::abs(side[i] - side[j]);
      sum -= row;
    }
    return sum;
  }

 private:
  std::vector<float> weights_;
};

/// The shortest way through a bridge of five edges.
struct Bridge {
  template <class Edges>
  auto operator()(const Edges& x) const {
    return mppi::min(mppi::min(x[0] + x[3], x[1] + x[4]), mppi::min(x[0] + x[2] + x[4], x[1] + x[2] + x[3]));
  }
};

inline std::vector<RandomInput> bridge_edges() {
  std::vector<RandomInput> edges;
  for (const double mean : {0.25, 0.4, 0.1, 0.3, 0.2}) edges.push_back(RandomInput::exponential(mean));
  return edges;
}

/// Cities on the unit circle, out of order if their number has no factor 7.
inline Table circle_distances(int cities) {
  Table distances(cities, std::vector<double>(cities));
  for (int i = 0; i < cities; ++i) {
    for (int j = 0; j < cities; ++j) distances[i][j] = 2 * std::abs(std::sin(M_PI * 7 * (i - j) / cities));
  }
  return distances;
}

}  // namespace mppi::inference::objectives
