#include "world/obstacle_tracker.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "mppi/math/functions.hpp"
#include "world/ray.hpp"

namespace mppi::detail {
namespace {

constexpr double kHistoryTime = 0.65;  // s
constexpr double kCoastTime = 1;       // s for which a mover is kept without being seen, or seen to move
constexpr double kMaxMoverSize = 1.5;  // m
constexpr double kClusterGap = 0.15;   // m between two returns of one obstacle, beyond the spread of the rays
constexpr double kFreeMargin = 0.08;   // m, for the noise of ranges and poses
constexpr double kGate = 0.5;          // m between a track's prediction and its cluster
constexpr double kMinMoverSpeed = 0.2;
constexpr double kMaxMoverSpeed = 4;

bool is_return(const Scan& scan, float range) {
  return range > 0 && range >= scan.min_range && range < scan.max_range;
}

/// Keeps a history short, however fast the scans come and even if they share a time.
template <class Entry>
void append_spaced(std::vector<Entry>& history, Entry entry) {
  constexpr double kMinInterval = 0.015;  // s
  if (history.size() >= 2 && history.back()->time - history.end()[-2]->time < kMinInterval)
    history.pop_back();
  history.push_back(std::move(entry));
}

}  // namespace

bool ObstacleTracker::Sweep::saw_through(const Point& point) const {
  constexpr double kFullTurn = 2 * std::numbers::pi;
  const Point offset = point - Point(sensor.x, sensor.y);
  const double distance = offset.norm();
  const double step = std::abs(scan.angle_step);
  const double angle = std::atan2(offset.y(), offset.x()) - sensor.yaw - scan.first_angle;
  const double half_width = std::min(kFreeMargin / distance, 0.5) + 0.005 + step;
  const auto ray_count = static_cast<int>(std::ceil(2 * half_width / step));
  for (int i = 0; i <= ray_count; ++i) {
    const double turn = (scan.angle_step > 0 ? angle : -angle) - half_width + i * step;
    const auto ray = static_cast<std::size_t>((turn - kFullTurn * std::floor(turn / kFullTurn)) / step);
    if (ray >= scan.ranges.size() || !(std::min(scan.ranges[ray], scan.max_range) > distance + kFreeMargin))
      return false;
  }
  return true;
}

bool ObstacleTracker::Track::is_moving(double time) const { return time - last_motion_time < kCoastTime; }

auto ObstacleTracker::Track::predict_centre(double time) const -> Point {
  return history.back()->centre + velocity * (time - history.back()->time);
}

auto ObstacleTracker::find_clusters(const Sweep& sweep) -> std::vector<Cluster> {
  const Scan& scan = sweep.scan;
  const Point sensor(sweep.sensor.x, sweep.sensor.y);
  const auto are_adjacent = [&](const Point& a, const Point& b) {
    return (a - b).norm() < kClusterGap + 2 * (a - sensor).norm() * std::abs(scan.angle_step);
  };
  std::vector<Cluster> clusters;
  for (std::size_t ray = 0; ray < scan.ranges.size(); ++ray) {
    if (!is_return(scan, scan.ranges[ray])) continue;
    const double angle = sweep.sensor.yaw + scan.first_angle + static_cast<double>(ray) * scan.angle_step;
    const Point point = sensor + scan.ranges[ray] * kPastTheFace * Point(std::cos(angle), std::sin(angle));
    if (clusters.empty() || !are_adjacent(clusters.back().points.back(), point)) clusters.emplace_back();
    clusters.back().rays.push_back(ray);
    clusters.back().points.push_back(point);
  }
  if (clusters.size() > 1 && are_adjacent(clusters.back().points.back(), clusters[0].points[0])) {
    clusters[0].rays.insert_range(clusters[0].rays.begin(), clusters.back().rays);
    clusters[0].points.insert_range(clusters[0].points.begin(), clusters.back().points);
    clusters.pop_back();
  }
  std::erase_if(clusters, [](const Cluster& cluster) {
    return cluster.points.size() < 3 ||
           std::ranges::any_of(
               cluster.points,
               [&](const Point& point) { return (point - cluster.points[0]).norm() > kMaxMoverSize; });
  });
  for (Cluster& cluster : clusters) {
    // A lidar sees the near half of a disc, whose returns have their mean pi / 4 radii before its centre.
    Point mean(0, 0);
    for (const Point& point : cluster.points) mean += (point - sensor) / cluster.points.size();
    cluster.radius =
        0.5 * ((cluster.points.back() - cluster.points[0]).norm() + mean.norm() * std::abs(scan.angle_step));
    cluster.centre = sensor + mean + std::numbers::pi / 4 * cluster.radius * mean.normalized();
    cluster.time = sweep.time;
  }
  return clusters;
}

void ObstacleTracker::extend_track(Track& track, Cluster cluster) const {
  const double time = cluster.time;
  // A part of it may be hidden.
  track.radius = std::max(cluster.radius, 0.95 * track.radius);
  append_spaced(track.history, std::make_shared<const Cluster>(std::move(cluster)));
  std::erase_if(track.history, [&](const auto& seen) { return time - seen->time > kHistoryTime; });
  if (track.history.size() < 3) return;

  double mean_age = 0;
  for (const auto& seen : track.history)
    mean_age += (time - seen->time) / static_cast<double>(track.history.size());
  Point covariance(0, 0);
  double variance = 0;
  for (const auto& seen : track.history) {
    const double deviation = mean_age - (time - seen->time);
    covariance += deviation * (seen->centre - track.history.back()->centre);
    variance += square(deviation);
  }
  if (variance < 1e-4) return;
  track.velocity = covariance / variance;
  if (track.velocity.norm() < kMinMoverSpeed || track.velocity.norm() > kMaxMoverSpeed) return;

  const auto lie_in_free_space = [](const std::vector<Point>& points, const Sweep& sweep) {
    const auto count =
        std::ranges::count_if(points, [&](const Point& point) { return sweep.saw_through(point); });
    return count >= std::max<std::ptrdiff_t>(2, std::ssize(points) / 5);
  };
  if (lie_in_free_space(track.history.back()->points, *sweeps_[0]) ||
      lie_in_free_space(track.history[0]->points, *sweeps_.back()))
    track.last_motion_time = time;
}

std::vector<Waypoint> ObstacleTracker::add_scan(Scan& scan, const Pose& robot, double seconds) {
  const Pose sensor = seen_from_outside(robot, scan.mount);
  if (!std::isfinite(seconds + sensor.x + sensor.y + sensor.yaw + scan.first_angle + scan.angle_step) ||
      std::abs(scan.angle_step) < 1e-5)
    return {};
  if (seconds < time() - kHistoryTime) *this = {};
  std::erase_if(sweeps_, [&](const auto& sweep) { return seconds - sweep->time > kHistoryTime; });
  append_spaced(sweeps_, std::make_shared<const Sweep>(scan, sensor, seconds));

  std::vector<Cluster> clusters = find_clusters(*sweeps_.back());
  struct Match {
    double distance;
    std::size_t track, cluster;
  };
  std::vector<Match> matches;
  for (std::size_t track = 0; track < tracks_.size(); ++track) {
    const Point predicted = tracks_[track].is_moving(seconds) ? tracks_[track].predict_centre(seconds)
                                                              : tracks_[track].history.back()->centre;
    for (std::size_t cluster = 0; cluster < clusters.size(); ++cluster) {
      const double distance = (clusters[cluster].centre - predicted).norm();
      if (distance < kGate) matches.push_back({distance, track, cluster});
    }
  }
  std::ranges::sort(matches, {}, &Match::distance);

  std::vector<Waypoint> trail;
  std::vector<bool> is_matched(tracks_.size());
  for (const Match& match : matches) {
    if (is_matched[match.track] || clusters[match.cluster].points.empty()) continue;
    is_matched[match.track] = true;
    Track& track = tracks_[match.track];
    const bool was_moving = track.is_moving(seconds);
    extend_track(track, std::exchange(clusters[match.cluster], {}));
    if (!track.is_moving(seconds)) continue;
    for (const std::size_t ray : track.history.back()->rays) scan.ranges[ray] = std::nanf("");
    if (was_moving) continue;
    for (const auto& seen : track.history) {
      for (const Point& point : seen->points) trail.push_back({point.x(), point.y()});
    }
  }
  std::erase_if(tracks_, [&](const Track& track) {
    return seconds - track.history.back()->time > (track.is_moving(seconds) ? kCoastTime : kHistoryTime / 2);
  });
  for (Cluster& cluster : clusters) {
    if (!cluster.points.empty()) extend_track(tracks_.emplace_back(), std::move(cluster));
  }
  return trail;
}

auto ObstacleTracker::get_movers() const -> std::vector<Mover> {
  std::vector<Mover> movers;
  for (const Track& track : tracks_) {
    if (track.is_moving(time()))
      movers.push_back({track.predict_centre(time()), track.velocity, track.radius});
  }
  return movers;
}

}  // namespace mppi::detail
