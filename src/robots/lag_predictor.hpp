#pragma once

#include <array>
#include <optional>

#include "mppi/world/occupancy_grid.hpp"

namespace mppi::detail {

/// Learns how far a base's motion trails its commands, and says where the robot will be once it has caught
/// up. Planning from there takes the lag out of the loop (a Smith predictor). It never allocates.
class LagPredictor {
 public:
  /// Ahead, round, and to the left.
  using Speeds = std::array<double, 3>;

  /// `held` is the command that has stood since the last call.
  Pose predict(const Pose& pose, double seconds, const Speeds& held);

 private:
  /// Fits `speed = gain * command - lag * d(command)/dt` by least squares, after the same smoothing of both.
  class Channel {
   public:
    void learn(double command, double moved, double dt);
    /// The motion that has been commanded and is still to come.
    double owed() const { return lag_ * trailing_; }

   private:
    /// Two first-order filters in a row.
    struct Smoothed {
      double once = 0;
      double twice = 0;
    };

    /// Of the products of the command, its slope, and the speed's excess over it.
    struct Sums {
      double command_command = 0;
      double command_slope = 0;
      double slope_slope = 0;
      double command_excess = 0;
      double slope_excess = 0;
    };

    Smoothed command_;
    Smoothed excess_;
    Sums sums_;
    double lag_ = 0;
    double trailing_ = 0;  // the command, as the drive follows it
  };

  std::array<Channel, 3> channels_;
  std::optional<Pose> last_pose_;
  double last_time_ = 0;
};

}  // namespace mppi::detail
