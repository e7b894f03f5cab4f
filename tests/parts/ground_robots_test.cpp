// The wheeled bases against independent answers, in closed loop, and on every back end.

#include <algorithm>

#include "parts/closed_loop.hpp"
#include "parts/geometry.hpp"
#include "parts/ground_problems.hpp"

namespace mppi::test {
namespace {

using Vec2 = Vec<float, 2>;
using Vec3 = Vec<float, 3>;

/// A base that holds a twist, by the matrix exponential of that twist.
Eigen::Vector3d after_twist(const Vec3& pose, double ahead, double left, double turn) {
  Eigen::Matrix3d twist;
  twist << 0, -turn, ahead, turn, 0, left, 0, 0, 0;
  Eigen::Matrix3d motion = Eigen::Matrix3d::Identity();
  for (int power = 12; power > 0; --power) motion = Eigen::Matrix3d::Identity() + twist * motion / power;
  const Eigen::Vector2d shift = Eigen::Rotation2Dd(pose[2]) * motion.topRightCorner<2, 1>();
  return {pose[0] + shift.x(), pose[1] + shift.y(), pose[2] + turn};
}

TEST(Omni, StepsAlongTheExponentialOfItsTwist) {
  Draw draw(1);
  for (int i = 0; i < 200; ++i) {
    const Vec3 x = draw.within<3>(4);
    const Vec3 u = draw.within<3>(2);
    const Eigen::Vector3d exact = after_twist(x, 0.1 * u[0], 0.1 * u[2], 0.1 * u[1]);
    ASSERT_LT((models::Omni{}.step(x, u, 0.1F).cast<double>() - exact).norm(), 2e-6);
  }
}

TEST(Omni, KeepsToATimetableSidewaysAndGivesWayToAWalker) {
  const OmniProblem problem;
  for (int seed = 0; seed < seeds(); ++seed) {
    const auto run = drive(problem, seed, 260, [](const auto& x, const auto& u, float time) {
      Vec<float, 4> next = OmniProblem::model().step(x, u, 0.05F);
      next[3] = time;
      return next;
    });
    float furthest_left = 0;
    for (const auto& x : run.states) {
      ASSERT_GT((x.head<2>() - OmniProblem::walker(x[3])).norm(), 2 * OmniProblem::kRadius);
      ASSERT_NEAR(x[2], kPi / 2, 0.3F);
      ASSERT_GT(x[1], 1.3F) << "it took the wet side";
      furthest_left = std::max(furthest_left, x[1]);
    }
    EXPECT_LT(furthest_left, 3 - OmniProblem::kRadius);
    EXPECT_LT((run.states[200].head<2>() - Vec2(6, 1.5F)).norm(), 0.05F);
    EXPECT_LT((run.states.back().head<2>() - Vec2(7, 1.5F)).norm(), 0.05F);
  }
}

TEST(Omni, CpuAgreesWithCuda) { expect_one_answer_everywhere(OmniProblem{}, {2.7F, 2.1F, 1.4F, 3.5F}); }

TEST(Ackermann, DrivesACircleAboutWhereItsAxlesMeet) {
  const models::Ackermann car{.wheelbase = 2.5F};
  for (const float steering : {-0.5F, 0.1F, 0.6F}) {
    for (const float speed : {-1.5F, 3.0F}) {
      Vec3 x(0, 0, 0);
      for (int i = 0; i < 100; ++i) x = car.step(x, {speed, steering}, 0.05F);
      const double radius = 2.5 / std::tan(steering);
      const double angle = speed * 5 / radius;
      const Eigen::Vector3d exact(radius * std::sin(angle), radius * (1 - std::cos(angle)), angle);
      EXPECT_LT((x.cast<double>() - exact).norm(), 1e-4);
    }
  }
}

TEST(Ackermann, ParksInReverse) {
  using Car = ParkingProblem;
  const Car problem;
  const Footprint body(Car::kFront - Car::kBack, 2 * Car::kSide);
  for (int seed = 0; seed < seeds(); ++seed) {
    const auto run = drive(problem, seed, 100);
    for (std::size_t i = 0; i < run.commands.size(); ++i) {
      for (const float time : {0.025F, 0.05F, 0.075F, 0.1F}) {
        const Vec3 x = Car::model().step(run.states[i], run.commands[i], time);
        const float ahead = (Car::kFront + Car::kBack) / 2;
        const Pose centre{x[0] + ahead * std::cos(x[2]), x[1] + ahead * std::sin(x[2]), x[2]};
        ASSERT_GT(exact_clearance(problem.map, body, centre, 0.1), 0.01);
      }
    }
    const auto in_bay = std::ranges::find_if(run.states, [](auto x) { return x[1] < 0.8F; });
    ASSERT_NE(in_bay, run.states.end());
    EXPECT_LT(run.commands[in_bay - run.states.begin() - 1][0], 0);
    EXPECT_LT(std::hypot(run.states.back()[0] - problem.goal[0], run.states.back()[1] - problem.goal[1]),
              0.03F);
    EXPECT_NEAR(run.states.back()[2], problem.goal[2], 0.05F);
    EXPECT_LT(std::abs(run.commands.back()[0]), 0.05F);
  }
}

TEST(Ackermann, CpuAgreesWithCuda) { expect_one_answer_everywhere(ParkingProblem{}, {3.1F, 0.95F, 1.2F}); }

Drive<PathProblem> follow(const PathProblem& problem, int seed, int updates) {
  const Path path(problem.points);
  return drive(problem, seed, updates, [&](const auto& x, const auto& u, float /*time*/) {
    Vec<float, 4> next = PathProblem::model().step(x, u, 0.1F);
    next[3] = path.track(x[3], next[0], next[1]);
    return next;
  });
}

void expect_at_the_end(const PathProblem& problem, const Drive<PathProblem>& run) {
  EXPECT_LT((run.states.back().head<2>() - problem.points.back()).norm(), 0.05F);
  EXPECT_NEAR(wrap_angle(run.states.back()[2] - problem.last_yaw), 0, 0.1F);
}

TEST(PathFollow, CostsTheClosedFormBesideAStraightPath) {
  const costs::FollowPath cost{Path({{0, 0}, {10, 0}}), 4, 0.2F};
  auto memory = cost.start(Vec<float, 4>(2, 0.3F, 0.1F, 2));
  for (int i = 1; i <= 10; ++i) {
    const float x = 2 + 0.15F * static_cast<float>(i);  // 1.5 m/s
    EXPECT_NEAR(cost.running(Vec<float, 4>(x, 0.3F, 0.1F, 2), Vec2(0, 0), {i, 0, 0.1F}, memory),
                10 - x + 0.5F * 0.3F + (4 * 0.3F + 0.2F * 0.1F) * 1.5F * 1.5F, 1e-4F);
  }
}

TEST(PathFollow, HoldsACurveAtTheSetSpeedAndTurnsToTheLastYaw) {
  const auto curve = [](float x) { return 2 + 0.4F * (1 - std::cos(1.5F * (x - 1))); };
  PathProblem problem;
  problem.points.clear();
  for (int i = 20; i <= 140; ++i)
    problem.points.emplace_back(0.05F * static_cast<float>(i), curve(0.05F * static_cast<float>(i)));
  for (int seed = 0; seed < seeds(); ++seed) {
    const auto run = follow(problem, seed, 160);
    for (const auto& x : run.states) ASSERT_NEAR(x[1], curve(x[0]), 0.1F);
    // Each m/s of the first step saves `dt` metres at every step, against the weighted square of the excess.
    const float excess = 48 * 0.1F / (2 * problem.cost().weight("speed"));
    EXPECT_NEAR((run.states[70][3] - run.states[20][3]) / 5, PathProblem::kCruise + excess, 0.02F);
    expect_at_the_end(problem, run);
  }
}

TEST(PathFollow, ReversesAtACusp) {
  const PathProblem problem{.points = {{1, 2}, {4, 2}, {2.5F, 2.4F}}, .last_yaw = 0};
  for (int seed = 0; seed < seeds(); ++seed) {
    const auto run = follow(problem, seed, 130);
    const auto cusp =
        std::ranges::max_element(run.states, [](const auto& a, const auto& b) { return a[0] < b[0]; });
    EXPECT_NEAR((*cusp)[0], 4, 0.08F);
    EXPECT_LT(run.commands.at(cusp - run.states.begin() + 10)[0], -0.2F);
    expect_at_the_end(problem, run);
  }
}

TEST(PathFollow, LeavesThePathToPassACrateOnIt) {
  const PathProblem problem{.map = room(8, 4, {{3.8, 1.85, 4.2, 2.2}}), .distance_weight = 0.3F};
  for (int seed = 0; seed < seeds(); ++seed) {
    const auto run = follow(problem, seed, 160);
    for (const auto& x : run.states)
      ASSERT_GT(exact_clearance(problem.map, problem.footprint, {x[0], x[1], x[2]}, 0.1), 0);
    expect_at_the_end(problem, run);
  }
}

TEST(PathFollow, CpuAgreesWithCuda) {
  const PathProblem problem{.map = room(8, 4, {{3.8, 1.85, 4.2, 2.2}})};
  expect_one_answer_everywhere(problem, {3.2F, 2.05F, 0.1F, 2.2F});
  expect_one_answer_everywhere(problem, {6.9F, 2.05F, 0.1F, 5.9F});  // where the goal's term applies
}

TEST(Breakdown, OfAControllerNamesWhatSteersAndWhatForbids) {
  const ParkingProblem problem;
  Options options = ParkingProblem::options();
  options.backend = Backend::kCpu;
  auto controller = controller_for(problem, options);
  EXPECT_EQ(breakdown(controller)["bay"].spread, 0) << "there are no samples yet";

  controller.change([](auto& settings) {
    for (const char* name : {"bay at the end", "effort"}) settings.cost.set_weight(name, 0);
    settings.cost.set_weight("walls", 1e-9F);
  });
  const auto result = controller.update(ParkingProblem::start(), 0);
  const Breakdown parts = breakdown(controller, options.samples);
  EXPECT_FLOAT_EQ(parts["walls"].forbidden * 512, static_cast<float>(result.rejected_samples));
  EXPECT_GT(result.rejected_samples, 0);
  EXPECT_EQ(parts["bay"].forbidden, 0);
  EXPECT_EQ(parts["effort"].total(), 0);

  std::vector<float> costs = controller.samples().costs;
  std::erase(costs, kInfinity);
  const Eigen::Map<Eigen::ArrayXf> feasible(costs.data(), std::ssize(costs));
  EXPECT_NEAR(parts["bay"].spread, std::sqrt((feasible - feasible.mean()).square().mean()), 0.01F);
}

}  // namespace
}  // namespace mppi::test
