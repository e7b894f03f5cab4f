#include "mppi/world/racing_line.hpp"

#include <Eigen/SparseCholesky>

#include <algorithm>
#include <array>
#include <cmath>

#include "mppi/detail/require.hpp"
#include "mppi/world/path.hpp"

namespace mppi {
namespace {

using Point = Vec<float, 2>;

constexpr int kRounds = 200;
constexpr float kMostBeads = 1e5F;

/// A point of the band.
struct Bead {
  Point at;
  float anchor;  // the progress of the centre line's nearest point
};

/// An energy's first and second derivatives, for a metre of the band.
struct Slope {
  double first;
  double second;
};

float median_clearance(const Field& distance, const std::vector<Point>& points) {
  std::vector<float> clearances(points.size());
  std::ranges::transform(points, clearances.begin(),
                         [&](const Point& point) { return distance.at(point.x(), point.y()); });
  const auto middle = clearances.begin() + std::ssize(clearances) / 2;
  std::nth_element(clearances.begin(), middle, clearances.end());
  return *middle;
}

/// Cuts each corner of a closed line, a quarter of the way along its sides.
std::vector<Point> round_off(const std::vector<Point>& points) {
  std::vector<Point> rounded;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Point side = points[(i + 1) % points.size()] - points[i];
    rounded.insert(rounded.end(), {points[i] + 0.25F * side, points[i] + 0.75F * side});
  }
  return rounded;
}

/// An elastic band round the circuit.
class Band {
 public:
  Band(const Field& distance, const std::vector<Point>& centre_line, const RacingLineOptions& options)
      : distance_(distance),
        centre_(close(centre_line), {.spacing = 0.25F * options.clearance}),
        options_(options),
        reach_(median_clearance(distance, centre_line)) {
    const float spacing = 0.75F * options.clearance;
    detail::require(centre_.length() >= 16 * spacing && centre_.length() <= kMostBeads * spacing,
                    "the centre line is ", centre_.length(), " m round, but must be from ", 16 * spacing,
                    " to ", kMostBeads * spacing, " m");
    const int count = static_cast<int>(centre_.length() / spacing);
    for (int i = 0; i < count; ++i) {
      const float anchor = centre_.length() * static_cast<float>(i) / static_cast<float>(count);
      beads_.push_back({centre_at(anchor), anchor});
    }
  }

  /// Moves each bead sideways, by one Newton step on the length and the energies of bends and walls.
  void relax(float damping) {
    const double spacing = length() / static_cast<float>(size());
    std::vector<Eigen::Triplet<double>> entries;
    Eigen::VectorXd gradient = Eigen::VectorXd::Zero(size());
    for (int i = 0; i < size(); ++i) {
      const double bend = curvature(i);
      const Slope bending = bend_energy(bend);
      const Slope walls = wall_energy(i);
      // A move to the left changes the curvature at this bead by these factors, and shortens a left turn.
      const double factors[] = {1 / square(spacing), square(bend) - 2 / square(spacing), 1 / square(spacing)};
      gradient[i] += walls.first - bend * (1 + 0.5 * bend * bending.first);
      entries.emplace_back(i, i, walls.second + 1e-3 / square(spacing));
      for (int row = 0; row < 3; ++row) {
        gradient[wrap(i + row - 1)] += bending.first * factors[row];
        entries.emplace_back(i, wrap(i + row - 1), (row == 1 ? 2 : -1) / square(spacing));
        for (int column = 0; column < 3; ++column) {
          entries.emplace_back(wrap(i + row - 1), wrap(i + column - 1),
                               bending.second * factors[row] * factors[column]);
        }
      }
    }
    Eigen::SparseMatrix<double> hessian(size(), size());
    hessian.setFromTriplets(entries.begin(), entries.end());
    const Eigen::VectorXd step =
        Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>, Eigen::Lower, Eigen::NaturalOrdering<int>>(hessian)
            .solve(-gradient);

    // Short steps cannot cross a wall.
    const double scale = damping * std::min(1.0, 0.25 * options_.clearance / step.cwiseAbs().maxCoeff());
    std::vector<Bead> moved = beads_;
    for (int i = 0; i < size(); ++i) moved[i].at += left_of(i) * static_cast<float>(scale * step[i]);
    beads_ = std::move(moved);
  }

  /// Spaces the beads evenly again, and moves their anchors along with them.
  void respace() {
    const float spacing = length() / static_cast<float>(size());
    std::vector<Bead> spaced = beads_;
    int from = 0;
    float beyond = 0;
    for (Bead& one : spaced) {
      for (; beyond > gap(from); ++from) beyond -= gap(from);
      const float share = beyond / std::max(gap(from), 1e-6F);
      one.at = bead(from).at + share * (bead(from + 1).at - bead(from).at);
      one.anchor = nearest_anchor(one.at, {bead(from).anchor, bead(from + 1).anchor});
      beyond += spacing;
    }
    beads_ = std::move(spaced);
  }

  std::vector<Point> points() const {
    std::vector<Point> points(beads_.size());
    std::ranges::transform(beads_, points.begin(), [](const Bead& one) { return one.at; });
    return points;
  }

 private:
  static std::vector<Point> close(std::vector<Point> points) {
    points.push_back(points.front());
    return points;
  }

  int size() const { return static_cast<int>(beads_.size()); }
  int wrap(int index) const { return (index + size()) % size(); }
  const Bead& bead(int index) const { return beads_[wrap(index)]; }
  float gap(int index) const { return (bead(index + 1).at - bead(index).at).norm(); }

  Point centre_at(float progress) const {
    const PathPoint<float> point =
        centre_.at(progress - centre_.length() * std::floor(progress / centre_.length()));
    return {point.x, point.y};
  }

  /// Across a sharp corner, the anchors of two neighbours lie far apart.
  float nearest_anchor(const Point& at, const std::array<float, 2>& guesses) const {
    float best = guesses[0];
    float least = kInfinity;
    for (const float guess : guesses) {
      for (int offset = -2; offset <= 2; ++offset) {
        const float anchor = guess + 0.25F * options_.clearance * static_cast<float>(offset);
        const float apart = (centre_at(anchor) - at).squaredNorm();
        best = apart < least ? anchor : best;
        least = std::min(least, apart);
      }
    }
    return best;
  }

  float length() const {
    float sum = 0;
    for (int i = 0; i < size(); ++i) sum += gap(i);
    return sum;
  }

  Point left_of(int index) const {
    const Point along = (bead(index + 1).at - bead(index - 1).at).normalized();
    return {-along.y(), along.x()};
  }

  float curvature(int index) const {
    const Point in = bead(index).at - bead(index - 1).at;
    const Point out = bead(index + 1).at - bead(index).at;
    return 2 * std::atan2(in.x() * out.y() - in.y() * out.x(), in.dot(out)) / (in.norm() + out.norm());
  }

  /// All but nothing for a bend that needs no braking, and then quadratic.
  Slope bend_energy(double curvature) const {
    constexpr double kGentle = 0.05;
    const double stiffness = square(0.7 * options_.easy_radius);
    const double tightness = square(curvature * options_.easy_radius);
    const double share = tightness / (1 + tightness);
    return {stiffness * (kGentle + share) * curvature, stiffness * (kGentle + share * (3 - 2 * share))};
  }

  /// Rises steeply inside the clearance. A feeler on each side is steadier than the slope of a field whose
  /// walls are steps of cells.
  Slope wall_energy(int index) const {
    const float feeler = options_.clearance / 5;
    const float softness = options_.clearance / 18;
    Slope slope{0, 0};
    for (const float side : {-1.0F, 1.0F}) {
      const Point tip = bead(index).at + side * feeler * left_of(index);
      const float room =
          std::min(distance_.at(tip.x(), tip.y()), 2 * reach_ - (tip - centre_at(bead(index).anchor)).norm());
      const double push = 100 * std::exp(std::min((options_.clearance - feeler - room) / softness, 20.0F)) /
                          options_.easy_radius;
      slope.first += side * push;
      slope.second += push / softness;
    }
    return slope;
  }

  const Field& distance_;
  Path centre_;
  RacingLineOptions options_;
  float reach_;
  std::vector<Bead> beads_;
};

}  // namespace

std::vector<Point> make_racing_line(const Field& distance, const std::vector<Point>& centre_line,
                                    const RacingLineOptions& options) {
  detail::require(options.clearance > 0 && std::isfinite(options.clearance),
                  "RacingLineOptions::clearance is ", options.clearance, ", but must be above 0");
  detail::require(options.easy_radius > 0 && std::isfinite(options.easy_radius),
                  "RacingLineOptions::easy_radius is ", options.easy_radius, ", but must be above 0");
  detail::require(centre_line.size() >= 3, "the centre line has ", centre_line.size(),
                  " points, but a circuit needs at least 3");
  Band band(distance, centre_line, options);
  for (int round = 0; round < kRounds; ++round) {
    band.respace();
    // Ever shorter steps let the beads settle on walls that are not smooth.
    band.relax(std::min(1.0F, 2.0F * static_cast<float>(kRounds - round) / kRounds));
  }
  return round_off(round_off(round_off(band.points())));
}

}  // namespace mppi
