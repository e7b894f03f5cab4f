// The quadrotor and the arm against independent answers, in closed loop, and on every back end.

#include "../../bench/parts/robots.hpp"
#include "mppi/models/integrators.hpp"
#include "parts/closed_loop.hpp"
#include "parts/geometry.hpp"

namespace mppi::test {
namespace {

using bench::ArmProblem;
using bench::QuadrotorProblem;
using Vec3 = Vec<float, 3>;

/// The equations of motion as a textbook has them, with Eigen's quaternions.
struct RigidQuadrotor {
  static constexpr int kStateDim = 13, kControlDim = 4;
  models::Quadrotor craft;

  template <class S>
  Vec<S, 13> derivative(const Vec<S, 13>& x, const Vec<S, 4>& u) const {
    const Eigen::Quaternion<S> attitude(x[3], x[4], x[5], x[6]);
    const Eigen::Quaternion<S> turning = attitude * Eigen::Quaternion<S>(0, x[10] / 2, x[11] / 2, x[12] / 2);
    const Vec<S, 3> velocity = x.template segment<3>(7);
    const Vec<S, 3> force = attitude.normalized() * Vec<S, 3>(0, 0, u[0]) - craft.drag * velocity;
    Vec<S, 13> slope;
    slope[3] = turning.w();
    for (int i = 0; i < 3; ++i) {
      slope[i] = velocity[i];
      slope[4 + i] = turning.vec()[i];
      slope[7 + i] = force[i] / craft.mass - (i == 2 ? craft.gravity : 0);
      slope[10 + i] = (u[1 + i] - x[10 + i]) / craft.rate_lag;
    }
    return slope;
  }
};

TEST(Quadrotor, ConvergesOnTheRigidBodyEquationsAtSecondOrder) {
  const models::Quadrotor craft{.mass = 1.3F, .rate_lag = 0.08F, .drag = 0.4F};
  const models::Rk4<RigidQuadrotor> exact{{craft}, 400};
  Draw draw(2);
  for (int trial = 0; trial < 20; ++trial) {
    Vec<float, 13> x = draw.within<13>(3);
    x.segment<4>(3) = w_first(draw.rotation());
    const Vec<float, 4> u = draw.within<4>(4) + Vec<float, 4>(12, 0, 0, 0);
    const auto error = [&](int steps) {
      Vec<float, 13> own = x;
      for (int i = 0; i < steps; ++i) own = craft.step(own, u, 0.8F / static_cast<float>(steps));
      return (own - exact.step(x, u, 0.8F)).norm();
    };
    EXPECT_LT(error(40), 0.01F);
    EXPECT_NEAR(error(20) / error(40), 4, 0.5F);
  }
}

TEST(Quadrotor, HoversFallsAndKeepsAUnitAttitudeHoweverStiffItIs) {
  const models::Quadrotor craft{.mass = 0.7F, .rate_lag = 1e-4F};
  const Vec<float, 13> start = models::Quadrotor::at_rest({1, 2, 3});
  EXPECT_LT((craft.step(start, {craft.hover_thrust(), 0, 0, 0}, 1) - start).norm(), 1e-5F);
  EXPECT_NEAR(craft.step(start, {0, 0, 0, 0}, 0.5F)[2], 3 - 9.81F / 8, 1e-5F);
  Vec<float, 13> x = start;
  x[3] = 1.2F;
  for (int i = 0; i < 1000; ++i) x = craft.step(x, {0, 20, -9, 4}, 0.1F);
  EXPECT_NEAR(x.segment<4>(3).norm(), 1, 1e-6F);
  EXPECT_EQ(x.tail<3>(), Vec3(20, -9, 4));
}

TEST(Quadrotor, FliesThroughAFieldOfObstacles) {
  for (int seed = 0; seed < seeds(); ++seed) {
    const QuadrotorProblem problem(seed);
    const auto distance = [&](const Vec3& from, const Vec3& to, int parts) {
      return sampled_distance(problem.spheres, problem.boxes, from.cast<double>(), to.cast<double>(), parts);
    };
    ASSERT_LT(distance(QuadrotorProblem::start().head<3>(), problem.goal, 500), QuadrotorProblem::kRadius);
    const models::Rk4<RigidQuadrotor> plant{{QuadrotorProblem::model()}, 4};
    const auto run = drive(problem, seed, 200, [&](const auto& x, const auto& u, float /*time*/) {
      return plant.step(x, u, 0.04F);
    });
    for (std::size_t i = 1; i < run.states.size(); ++i) {
      const Vec3 at = run.states[i].head<3>();
      ASSERT_GT(distance(run.states[i - 1].head<3>(), at, 8), QuadrotorProblem::kRadius) << "seed " << seed;
      ASSERT_TRUE(std::abs(at.y()) < 2.5F && at.z() > QuadrotorProblem::kRadius && at.z() < 3);
    }
    EXPECT_LT((run.states.back().head<3>() - problem.goal).norm(), 0.05F) << "seed " << seed;
    EXPECT_LT(run.states.back().segment<3>(7).norm(), 0.1F);
  }
}

TEST(Quadrotor, CpuAgreesWithCuda) {
  Vec<float, 13> x = models::Quadrotor::at_rest({1.8F, 0.8F, 1.5F});
  x[models::Quadrotor::kVelocity] = 1;
  expect_one_answer_everywhere(QuadrotorProblem(), x);
}

template <Dh Convention>
void expect_kinematics_of_random_arms() {
  Draw draw(3);
  for (int trial = 0; trial < 100; ++trial) {
    const auto length = [&] { return std::max(draw.between(-0.3F, 0.6F), 0.0F); };
    models::Arm<5, Convention> arm{.rows = {}, .tool = {length(), -length(), length()}};
    for (DhRow& row : arm.rows) {
      row = {-length(), draw.between(-3, 3), length(), draw.between(-3, 3)};
      row.slides = draw.between(0, 1) < 0.3F;
    }
    const Vec<float, 5> x = draw.within<5>(3);
    const auto pose = arm.pose(x);
    const auto frames = frames_of(arm, x);
    for (int i = 0; i < 7; ++i)
      ASSERT_LT((pose.points[i].template cast<double>() - frames[i].translation()).norm(), 2e-5);
    ASSERT_LT((from_w_first(pose.orientation).matrix() - frames.back().linear()).norm(), 1e-5);
  }
}

TEST(Arm, AgreesWithProductsOfTransformsInBothConventions) {
  expect_kinematics_of_random_arms<Dh::kStandard>();
  expect_kinematics_of_random_arms<Dh::kModified>();
}

TEST(Arm, HasTheClosedFormOfAScara) {
  const models::Arm<3> scara{{{.a = 0.4F, .d = 0.5F}, {.a = 0.3F, .alpha = kPi}, {.slides = true}}};
  const Vec3 exact(0.4F * std::cos(0.3F) + 0.3F * std::cos(1.2F),
                   0.4F * std::sin(0.3F) + 0.3F * std::sin(1.2F), 0.5F - 0.2F);
  EXPECT_LT((scara.pose(Vec3(0.3F, 0.9F, 0.2F)).tool() - exact).norm(), 1e-6F);
}

TEST(Arm, WithSevenJointsReachesRoundAPost) {
  const ArmProblem problem;
  const ArmProblem::Model arm = ArmProblem::model();
  const auto gap = [&](const Vec<float, 7>& x) {
    const auto frames = frames_of(arm, x);
    double least = HUGE_VAL;
    for (int i = 0; i <= 7; ++i) {
      const float radius = i < 7 ? arm.rows[i].radius : arm.tool_radius;
      if (radius == 0) continue;
      const double distance = sampled_distance(problem.spheres, problem.boxes, frames[i].translation(),
                                               frames[i + 1].translation(), 30);
      least = std::min(least, distance - radius);
    }
    return least;
  };
  const Eigen::Vector3d first = frames_of(arm, ArmProblem::start()).back().translation();
  ASSERT_LT(sampled_distance(problem.spheres, problem.boxes, first, problem.goal.cast<double>(), 100),
            arm.tool_radius)
      << "the straight way is free";

  for (int seed = 0; seed < seeds(); ++seed) {
    const auto run = drive(problem, seed, 140);
    for (std::size_t i = 1; i < run.states.size(); ++i) {
      const Vec<float, 7>& x = run.states[i];
      ASSERT_GT(std::min(gap(x), gap((x + run.states[i - 1]) / 2)), 0.01) << "seed " << seed;
      ASSERT_TRUE((x.array() > problem.lower.array() && x.array() < problem.upper.array()).all());
    }
    const Eigen::Isometry3d hand = frames_of(arm, run.states.back()).back();
    EXPECT_LT((hand.translation() - problem.goal.cast<double>()).norm(), 0.01) << "seed " << seed;
    EXPECT_LT(Eigen::Quaterniond(hand.linear()).angularDistance(from_w_first({0, 1, 0, 0})), 0.1)
        << "seed " << seed;
  }
}

TEST(Arm, CpuAgreesWithCuda) { expect_one_answer_everywhere(ArmProblem{}, ArmProblem::start()); }

}  // namespace
}  // namespace mppi::test
