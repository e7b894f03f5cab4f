#pragma once

#include "mppi/costs/clearance.hpp"
#include "mppi/costs/shapes.hpp"
#include "mppi/model.hpp"
#include "mppi/models/arm.hpp"

namespace mppi::costs {

/// Keeps a ball off spheres and boxes, all the way between two steps too. The state must begin with its
/// centre.
struct AvoidShapes {
  Shapes shapes;
  float radius = 0.25F;  ///< The ball's. With its margin, it must be above 0 for a box to count.
  Clearance clearance;

  template <class S>
  struct Memory {
    Vec<S, 3> position;
    S floor;
  };

  template <class S, int N>
  MPPI_HD Memory<S> start(const Vec<S, N>& x) const {
    const Vec<S, 3> position = detail::entries<3>(x);
    return {position, clearance.floor(gap(position, position))};
  }

  template <class S, int N, class Control>
  MPPI_HD S running(const Vec<S, N>& x, const Control& /*u*/, Step /*when*/, Memory<S>& last) const {
    const S swept = gap(last.position, detail::entries<3>(x));
    last.position = detail::entries<3>(x);
    return clearance.cost(swept, last.floor);
  }

 private:
  template <class S>
  MPPI_HD S gap(const Vec<S, 3>& from, const Vec<S, 3>& to) const {
    return shapes.distance(from, to, radius + clearance.range()) - radius;
  }
};

/// Keeps an arm's capsules off spheres and boxes at each step. It goes under WithKinematics.
struct ArmAvoidsShapes {
  Shapes shapes;
  Clearance clearance;

  template <class S, int N, int Joints>
  MPPI_HD S start(const ArmPose<S, N, Joints>& pose) const {
    return clearance.floor(gap(pose));
  }

  template <class S, int N, int Joints, class Control>
  MPPI_HD S running(const ArmPose<S, N, Joints>& pose, const Control& /*u*/, Step /*when*/,
                    const S& floor) const {
    return clearance.cost(gap(pose), floor);
  }

 private:
  template <class S, int N, int Joints>
  MPPI_HD S gap(const ArmPose<S, N, Joints>& pose) const {
    S least(clearance.range());
    for (int i = 0; i <= Joints; ++i) {
      const float radius = pose.radii[i];
      if (radius <= 0) continue;
      const S distance = shapes.distance(pose.points[i], pose.points[i + 1], radius + clearance.range());
      least = mppi::min(least, distance - radius);
    }
    return least;
  }
};

}  // namespace mppi::costs
