#include "mppi/world/cost_to_go.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "mppi/detail/require.hpp"

namespace mppi {
namespace {

using detail::require;

// How far the threshold rises in a pass, in steps. More is faster and less exact.
constexpr float kStride = 0.5F;

/// The upwind solution of |gradient| = step at a node, from its least neighbour on each axis.
float arrival(float across, float up, float step) {
  const float gap = std::min(std::abs(across - up), step);
  return std::min(across, up) + 0.5F * (gap + std::sqrt(2 * step * step - gap * gap));
}

/// Group marching: the nodes on the front are all evaluated again and again, and those that a rising
/// threshold has passed are settled together. That needs no heap, and the loops need no branch that could be
/// mispredicted.
class Marcher {
 public:
  Marcher(const Field& distance, const Vec<float, 2>& goal, const CostToGoOptions& options)
      : distance_(distance.values()),
        columns_(distance.columns()),
        rows_(distance.rows()),
        spacing_(distance.spacing()),
        goal_(goal / spacing_),
        room_at_goal_(distance.at(goal[0], goal[1])),
        options_(options),
        values_(detail::buffer_storage<float>(distance_.size(), kNoRoute)),
        marks_(distance_.size(), kDone) {
    // The edge stays a wall, so every other node has all its neighbours.
    const float* const room = distance_.data();
    Mark* const marks = marks_.data();
    const float radius = options.radius;
    for (int row = 1; row + 1 < rows_; ++row) {
      for (int node = row * columns_ + 1, end = node + columns_ - 2; node < end; ++node) {
        marks[node] =
            static_cast<Mark>(static_cast<int>(room[node] > 0) + static_cast<int>(room[node] >= radius));
      }
    }
  }

  std::vector<float> solve() && {
    seed();
    march();
    spread_to_the_walls();
    return std::move(values_);
  }

 private:
  enum Mark : std::uint8_t { kDone = 0, kTight = 1, kOpen = 2 };  // a wall is done from the start

  std::array<int, 4> neighbours(int node) const {
    return {node - 1, node + 1, node - columns_, node + columns_};
  }

  /// The corners of the goal's cell start the front. A goal may lie nearer a wall than routes go, so the
  /// nodes round it that are no tighter are opened.
  void seed() {
    const float reach = 1.5F * options_.radius / spacing_ + 1;
    std::vector<int> corners;
    const auto bound = [](float node, int count) {
      return static_cast<int>(std::min(std::max(node, 1.0F), static_cast<float>(count - 1)));
    };
    for (int row = bound(goal_[1] - reach, rows_); row < bound(goal_[1] + reach + 1, rows_); ++row) {
      for (int column = bound(goal_[0] - reach, columns_); column < bound(goal_[0] + reach + 1, columns_);
           ++column) {
        const int node = row * columns_ + column;
        if (distance_[node] == 0) continue;
        const Vec<float, 2> away = Vec<float, 2>(column, row) - goal_;
        if (distance_[node] >= room_at_goal_) marks_[node] = kOpen;
        if (away.cwiseAbs().maxCoeff() > 1) continue;
        values_[node] = 0;
        marks_[node] = kDone;
        corners.push_back(node);
      }
    }
    reach_out(corners, kOpen, front_);
  }

  /// The cost of one step, from the distance to the nearest wall.
  auto pricing() const {
    return
        [comfort = options_.comfort, spacing = spacing_, steepness = 1 / (options_.comfort - options_.radius),
         extra = spacing_ * (options_.tightest_factor - 1)](float room) {
          const float tightness = (comfort - room) * steepness;
          const float bounded =
              0.5F * (std::abs(tightness) - std::abs(tightness - 1) + 1);  // to 0..1, with no branch
          return spacing + extra * square(bounded);
        };
  }

  /// Adds to `found` the neighbours of `nodes` that have the mark, and takes it from them.
  void reach_out(std::span<const int> nodes, Mark wanted, std::vector<int>& found) {
    const std::size_t before = found.size();
    found.resize(before + 4 * nodes.size());
    int* end = found.data() + before;
    Mark* const marks = marks_.data();
    for (const int node : nodes) {
      for (const int next : neighbours(node)) {
        const Mark mark = marks[next];
        *end = next;
        end += static_cast<int>(mark == wanted);
        marks[next] = static_cast<Mark>(mark & ~wanted);
      }
    }
    found.resize(end - found.data());
  }

  void march() {
    const auto step_cost = pricing();
    float* const values = values_.data();
    const int columns = columns_;
    std::vector<int> settled;
    std::vector<float> work;
    for (int pass = 1; !front_.empty(); ++pass) {
      // Three loops, so that the arithmetic in the middle one is done in vectors.
      const std::size_t count = front_.size();
      work.resize(3 * count);
      float* __restrict const across = work.data();
      float* __restrict const up = across + count;
      float* __restrict const found = up + count;
      for (std::size_t i = 0; i < count; ++i) {
        const int node = front_[i];
        across[i] = std::min(values[node - 1], values[node + 1]);
        up[i] = std::min(values[node - columns], values[node + columns]);
        found[i] = distance_[node];
      }
      for (std::size_t i = 0; i < count; ++i) found[i] = arrival(across[i], up[i], step_cost(found[i]));

      const float threshold = static_cast<float>(pass) * kStride * spacing_;
      settled.resize(count);
      int* kept = front_.data();
      int* ripe = settled.data();
      for (std::size_t i = 0; i < count; ++i) {
        const int node = front_[i];
        const bool is_ripe = found[i] < threshold;
        values[node] = found[i];
        *kept = *ripe = node;
        kept += static_cast<int>(!is_ripe);
        ripe += static_cast<int>(is_ripe);
      }
      front_.resize(kept - front_.data());
      reach_out({settled.data(), ripe}, kOpen, front_);
    }
  }

  /// A robot may be a little nearer a wall than routes go, and must find a slope there. Each new layer takes
  /// the highest value beside it, so that the low values beyond a gap too narrow to pass do not lure it in.
  void spread_to_the_walls() {
    const auto step_cost = pricing();
    const int layers = static_cast<int>(0.35F * options_.radius / spacing_) + 3;
    const auto highest_beside = [&](int node) {
      float highest = -1;
      for (const int next : neighbours(node))
        highest = std::max(highest, values_[next] < kNoRoute ? values_[next] : -1);
      return highest;
    };
    std::vector<int> rim;
    for (Mark *const first = marks_.data(), *const last = first + marks_.size(), *mark = first;
         (mark = static_cast<Mark*>(std::memchr(mark, kTight, last - mark))) != nullptr; ++mark) {
      if (highest_beside(static_cast<int>(mark - first)) < 0) continue;
      rim.push_back(static_cast<int>(mark - first));
      *mark = kDone;
    }
    std::vector<float> found;
    for (int layer = 0; layer < layers; ++layer) {
      found.clear();
      for (const int node : rim) found.push_back(highest_beside(node) + step_cost(distance_[node]));
      for (std::size_t i = 0; i < rim.size(); ++i) values_[rim[i]] = found[i];
      front_.clear();
      reach_out(rim, kTight, front_);
      rim.swap(front_);
    }
  }

  std::span<const float> distance_;
  int columns_;
  int rows_;
  float spacing_;
  Vec<float, 2> goal_;  // in nodes
  float room_at_goal_;
  CostToGoOptions options_;
  std::vector<float> values_;
  std::vector<Mark> marks_;
  std::vector<int> front_;
};

}  // namespace

Field make_cost_to_go(const Field& distance, const Vec<float, 2>& goal, const CostToGoOptions& options) {
  require(options.radius > 0 && options.radius <= 1e3F, "CostToGoOptions::radius is ", options.radius,
          ", but must be above 0 and at most 1000 m");
  require(options.comfort > options.radius && is_finite(options.comfort), "CostToGoOptions::comfort is ",
          options.comfort, ", but must be above the radius, ", options.radius);
  detail::require_between("CostToGoOptions::tightest_factor", options.tightest_factor, 1.0F, 100.0F);
  require(goal.allFinite(), "the goal of a cost-to-go field is not finite");
  return {distance.columns(), distance.rows(), distance.spacing(), Marcher(distance, goal, options).solve()};
}

std::vector<Vec<float, 2>> trace_route(const Field& cost_to_go, const Vec<float, 2>& from) {
  const auto value = [&](const Vec<int, 2>& node) {
    const bool inside = node.minCoeff() >= 0 && node[0] < cost_to_go.columns() && node[1] < cost_to_go.rows();
    return inside ? cost_to_go.values()[node[1] * cost_to_go.columns() + node[0]] : kNoRoute;
  };
  std::vector<Vec<float, 2>> route;
  const Vec<float, 2> start = (from / cost_to_go.spacing()).array().round();
  if (!(start.cwiseAbs().sum() < 1e9F)) return route;
  for (Vec<int, 2> node = start.cast<int>(); value(node) < kNoRoute;) {
    route.emplace_back(node.cast<float>() * cost_to_go.spacing());
    const Vec<int, 2> here = node;
    float steepest = 0;
    for (const int right : {-1, 0, 1}) {
      for (const int up : {-1, 0, 1}) {
        const Vec<int, 2> next = here + Vec<int, 2>(right, up);
        const float fall = (value(here) - value(next)) * (right != 0 && up != 0 ? std::sqrt(0.5F) : 1);
        if (fall <= steepest) continue;
        steepest = fall;
        node = next;
      }
    }
    if (node == here) break;
  }
  return route;
}

}  // namespace mppi
