// A differential-drive robot among obstacles, with default settings.

#include <algorithm>

#include "cli/drive.hpp"
#include "cli/plant.hpp"
#include "mppi/robots/navigator.hpp"
#include "robots/lag_predictor.hpp"
#include "support/backends.hpp"
#include "support/maps.hpp"

namespace mppi::test {
namespace {

using cli::Drive;
using cli::Outcome;
using cli::Task;

MPPI_SUITE_ON(Worlds, all_targets);
MPPI_SUITE_ON(NumbersOnMaps, all_targets);
MPPI_SUITE_ON(LimitsOnMaps, all_targets);

OccupancyGrid room(const Pose& origin = {}) { return {160, 100, 0.05, origin}; }  // 8 x 5 m

Options on(const Target& target, Options options) {
  options.backend = target.backend;
  options.simd = target.simd;
  return options;
}

Drive expect_arrival(const Target& target, const OccupancyGrid& map, const Task& task) {
  cli::AnyNavigator navigator = cli::make_navigator(map, task, on(target, navigation_options(task.robot)));
  Drive run = cli::drive(map, task, navigator, [](const Drive&, double) {});
  EXPECT_EQ(run.outcome, Outcome::kArrived);
  for (std::size_t i = 1; i < run.moments.size(); ++i) {
    EXPECT_FALSE(touches_between(map, run.moments[i - 1].pose, run.moments[i].pose))
        << "at " << run.moments[i].time << " s";
  }
  return run;
}

TEST_P(Worlds, AnObstacleDeadAheadIsPassedOnOneSide) {
  OccupancyGrid map = room();
  fill(map, 3.5, 2.1, 4.0, 2.9);
  const Drive run = expect_arrival(GetParam(), map, {.start = {1, 2.5, 0}, .goal = {7, 2.5}});
  EXPECT_LT(run.moments.back().time, 5.5);
}

TEST_P(Worlds, TheMeanOfTwoGoodPlansIsNotSentUnchecked) {
  OccupancyGrid map = room();
  fill(map, 2.5, 2.45, 2.55, 2.55);
  // All feasible rollouts count alike, and they all pass the post at full speed, on one side or the other.
  Options options = on(GetParam(), navigation_options({}));
  options.sigma[0] = 0;
  options.noise_scales = {};
  options.try_fallback = false;
  options.effective_samples.reset();
  options.temperature = 1e9F;
  Navigator navigator(map, {}, {7, 2.5}, options);
  navigator.controller().reset({2, 0});
  const auto result = navigator.update({0.8, 2.5, 0}, 0);
  EXPECT_EQ(result.status, Status::kOk);
  EXPECT_EQ(result.source, PlanSource::kBestSample);
  const auto& trajectory = navigator.controller().trajectory();
  for (const auto& state : trajectory.colwise()) {
    EXPECT_FALSE(touches(map, {state[0], state[1], state[2]}));
  }
}

TEST_P(Worlds, ACornerOnOneCellIsContactAndSoIsAFootprintThatGrows) {
  OccupancyGrid map = room();
  fill(map, 2.0, 2.0, 2.05, 2.05);
  Navigator navigator(map, {}, {7, 2.5}, on(GetParam(), navigation_options({})));
  EXPECT_EQ(navigator.update({2.0 - 0.205, 2.0 - 0.16, 0}, 0).status, Status::kInfeasible);

  const Pose near{2.0 - 0.28, 2.0 - 0.24, 0};
  EXPECT_EQ(navigator.update(near, 0.05).status, Status::kOk);
  navigator.set_footprint(0.58F, 0.5F);
  EXPECT_EQ(navigator.update(near, 0.1).status, Status::kInfeasible);
}

TEST_P(Worlds, NoRolloutPassesThroughAThinWallAtSpeed) {
  OccupancyGrid map(400, 100, 0.05);
  fill(map, 10, 0, 10.05, 5);
  const DriveRobot fast{.length = 0.1F, .width = 0.1F, .max_speed = 20, .max_accel = 400};  // 20 cells a step
  Options options = on(GetParam(), navigation_options(fast));
  options.horizon = 8;
  Navigator navigator(map, fast, {19, 2.5}, options);
  navigator.controller().change(
      [](auto& settings) { settings.cost.goal.cost_to_go = {}; });  // straight at it
  int crossed = 0;
  for (int update = 0; update < 3; ++update) {
    EXPECT_EQ(navigator.update({8.5, 2.5, 0}, update * 0.05).status, Status::kOk);
    for (const auto& rollout : navigator.controller().rollouts(0, options.samples)) {
      if (std::ranges::none_of(rollout.states, [](const auto& x) { return x[0] > 10; })) continue;
      ++crossed;
      ASSERT_EQ(rollout.cost, kInfinity);
    }
  }
  EXPECT_GT(crossed, 100);
}

TEST_P(Worlds, UnknownCellsAndTheWorldBeyondTheMapAreBlocked) {
  OccupancyGrid map = room();
  fill(map, 1.2, 0, 3, 1.5, OccupancyGrid::kUnknown);
  Navigator navigator(map, {}, {7, 2.5}, on(GetParam(), navigation_options({})));
  const auto result = navigator.update({0.6, 0.5, 0}, 0);
  EXPECT_GT(result.rejected_samples, 20);
  for (const auto& rollout : navigator.controller().rollouts(1024 - result.rejected_samples, 0)) {
    const auto& end = rollout.states.back();
    ASSERT_FALSE(touches(map, {end[0], end[1], end[2]}));
  }
  for (const Pose& pose : {Pose{2, 0.7, 0}, Pose{-3, 2, 0}, Pose{4, 1e30, 0}}) {
    EXPECT_EQ(navigator.update(pose, 0).status, Status::kInfeasible);
  }
  // Noise this large overflows, which puts infinities and NaN into the look-ups.
  navigator.controller().change([](auto& settings) {
    settings.options.sigma = {1e30F, 1e30F};
    settings.options.lower = settings.options.upper = settings.options.max_rate = {};
  });
  EXPECT_EQ(navigator.update({4, 3, 0}, 1).rejected_samples, 1024);
}

TEST_P(Worlds, ARobotThatStartsInsideItsMarginDrivesClear) {
  OccupancyGrid map = room();
  fill(map, 0, 0, 8, 1);
  // Beside the wall, facing it, and with one corner towards it: each 1 cm away.
  for (const Pose& start : {Pose{2, 1.175, 0}, Pose{2, 1.22, -kPi / 2}, Pose{2, 1.2752, -kPi / 4}}) {
    expect_arrival(GetParam(), map, {.start = start, .goal = {3, 2.5}});
  }
}

TEST_P(Worlds, AUShapedTrapIsDrivenRound) {
  OccupancyGrid map = room();
  fill(map, 4.5, 1, 4.6, 4);
  fill(map, 2, 1, 4.6, 1.1);
  fill(map, 2, 3.9, 4.6, 4);
  expect_arrival(GetParam(), map, {.start = {3.5, 2.5, 0}, .goal = {5.5, 2.5}});
}

TEST_P(Worlds, ANewMapAndANewGoalTakeEffectInMotion) {
  Navigator navigator(room(), {}, {7, 2.5}, on(GetParam(), navigation_options({})));
  OccupancyGrid walled(100, 60, 0.1, {-1, -0.5, 0});
  fill(walled, 5.5, 1.5, 5.7, 6);
  Vec<float, 3> pose(1, 2.5F, 0);
  for (int update = 0; update < 200; ++update) {
    if (update == 15) navigator.set_map(walled);
    if (update == 30) navigator.set_goal({7, 4});
    const auto result = navigator.update({pose[0], pose[1], pose[2]}, update * 0.05);
    ASSERT_FALSE(result.restarted);
    pose = models::DifferentialDrive{}.step(pose, result.command, 0.05F);
    ASSERT_FALSE(touches(walled, {pose[0], pose[1], pose[2]}));
  }
  EXPECT_LT(std::hypot(pose[0] - 7, pose[1] - 4), 0.1F);
}

TEST_P(NumbersOnMaps, AHeadingThatCrossesPiOrHasWoundUpCausesNoSpin) {
  for (const double yaw : {3.1, -3.1, 3.1 + 318 * 3.141592653589793}) {
    const Drive run = expect_arrival(GetParam(), room(), {.start = {5, 2.5, yaw}, .goal = {2, 2.5, -3.14}});
    for (const cli::Moment& moment : run.moments) ASSERT_NEAR(moment.pose.yaw, yaw, 0.5);
  }
}

TEST_P(NumbersOnMaps, UtmCoordinatesAreAsAccurateAsTheOrigin) {
  const auto drive_from = [&](double x, double y) {
    OccupancyGrid map = room({x, y, 0});
    fill(map, 3, 0, 3.2, 2.5);
    return expect_arrival(GetParam(), map, {.start = {x + 1, y + 1, 0}, .goal = {x + 5, y + 1, {}, 0.03}});
  };
  const Drive near = drive_from(0, 0);
  const Drive far = drive_from(500'000, 4'000'000);
  for (std::size_t i = 0; i < 10; ++i) EXPECT_NEAR(far.moments[i].pose.y - 4e6, near.moments[i].pose.y, 1e-4);
  EXPECT_NEAR(far.moments.back().time, near.moments.back().time, 0.75);
}

TEST_P(LimitsOnMaps, ItCruisesAtTopSpeedOnAnOpenFloor) {
  for (const float top : {0.5F, 1.0F, 2.0F}) {
    const Drive run =
        expect_arrival(GetParam(), {240, 60, 0.05},
                       {.robot = {.max_speed = top}, .start = {1, 1.5, 0}, .goal = {1 + 5 * top, 1.5}});
    // From 1.5 s to 4 s, after it has got going and before it brakes.
    EXPECT_GE((run.moments[80].pose.x - run.moments[30].pose.x) / 2.5, 0.95 * top);
  }
}

TEST_P(LimitsOnMaps, ASluggishRobotStopsWithinFiveCentimetres) {
  const Drive run = expect_arrival(
      GetParam(), room(),
      {.robot = {.max_speed = 0.8F, .max_accel = 0.5F}, .start = {1, 2.5, 0}, .goal = {4, 2.5, {}, 0.05}});
  for (const cli::Moment& moment : run.moments) ASSERT_LT(moment.pose.x, 4.05);
}

TEST(Exploring, TheRobotEntersOnlyWhatItHasSeen) {
  Navigator navigator(ScanMap::unexplored(0.05), {}, {7, 2.5});
  EXPECT_EQ(navigator.update({2, 2.5, 0}, 0).status, Status::kInfeasible);
  navigator.add_scan(simulate_scan(room(), {2, 2.5, 0}, 1), {2, 2.5, 0});
  Vec<float, 3> pose(2, 2.5F, 0);
  for (int update = 1; update < 60; ++update) {
    const auto command = navigator.update({pose[0], pose[1], pose[2]}, update * 0.05).command;
    pose = models::DifferentialDrive{}.step(pose, command, 0.05F);
    ASSERT_LT(std::hypot(pose[0] - 2, pose[1] - 2.5F), 1 - 0.165F);
  }
  EXPECT_GT(pose[0], 2.5F);
}

TEST(ScansOfALargeKnownMap, RerouteAtOnceWhenTheWayClosesAndSoonAfterItOpens) {
  const OccupancyGrid hall(800, 800, 0.05);
  OccupancyGrid barred = hall;
  for (int row = 340; row < 460; ++row)
    barred.set(440, row, OccupancyGrid::kOccupied);  // 6 m long, 2 m ahead
  const Pose pose{20, 20, 0};
  Navigator navigator(hall, {}, {24, 20});
  const auto length_after = [&](const OccupancyGrid& world) {
    navigator.add_scan(simulate_scan(world, pose, 5), pose);
    return navigator.route_length(pose).value_or(0);
  };
  EXPECT_NEAR(length_after(hall), 4, 0.1);
  EXPECT_GT(length_after(barred), 2 * std::hypot(2, 3));
  for (int scan = 0; scan < 5; ++scan) length_after(hall);
  EXPECT_NEAR(length_after(hall), 4, 0.1);
}

TEST(PathNavigator, ANewRouteIsFollowedFromItsStartAndABadOneChangesNothing) {
  PathNavigator navigator(room(), {}, {{{1, 1}, {7, 1}}});
  navigator.update({5, 1, 0}, 0);
  EXPECT_THAT([&] { navigator.set_goal({{{1, 1}, {1, 1}}}); }, refuses_with("two different points"));
  EXPECT_THAT([&] { navigator.set_goal({{{1, 1}, {70, 1}, {2, 2}}}); }, refuses_with("off the map"));
  EXPECT_NEAR(navigator.route_length({5, 1, 0}).value_or(0), 2, 0.1);
  navigator.set_goal({{{5, 1}, {5, 4}, {1, 4}}});
  EXPECT_NEAR(navigator.route_length({5, 1, 0}).value_or(0), 7, 0.1);
  EXPECT_THAT([] { Navigator(room(), {.max_side_speed = 1}, {7, 2}); }, refuses_with("max_side_speed"));
}

/// The lag that is learnt from a robot that weaves between two speeds, and then holds 1 m/s.
double learnt_lag(const io::Plant& plant, double period, double jump = 0) {
  detail::LagPredictor predictor;
  cli::Actuator drive(plant, period);
  Pose pose;
  double lead = 0;
  for (int call = 0; call * period < 23; ++call) {
    const double time = call * period;
    const double command = time < 20 ? 0.5 * (1 - std::cos(kPi * time * 0.55)) : 1;
    pose.x += (1 + plant.speed_error) * drive.follow(command) * period + (call == 100 ? jump : 0);
    lead = predictor.predict(pose, time, {command, 0, 0}).x - pose.x;
  }
  return lead;
}

TEST(LagPredictor, LearnsALagOrADelayAtAnyRateAndNothingElse) {
  for (const double period : {0.01, 0.05}) {
    EXPECT_NEAR(learnt_lag({.lag = 0.1}, period), 0.1, 0.015);
    EXPECT_NEAR(learnt_lag({.delay = 0.2, .speed_error = -0.1}, period), 0.18, 0.025);
    EXPECT_EQ(learnt_lag({}, period), 0);
    EXPECT_EQ(learnt_lag({.speed_error = 0.1}, period), 0);
    EXPECT_EQ(learnt_lag({}, period, -3), 0) << "a correction of the pose";
    EXPECT_LT(learnt_lag({.speed_error = -1}, period), 0.05) << "a robot that is held";
  }
}

TEST(CpuVsCudaOnAMap, AnOmnidirectionalBaseAndACarOnAPath) {
  const auto compare = [](auto make) {
    auto cpu = make(Backend::kCpu);
    auto cuda = make(Backend::kCuda);
    for (const Pose& pose : {Pose{1, 2.4, 2}, Pose{3.9, 2.4, 0.2}}) {  // facing away, and at the end
      cpu.controller().reset();
      cuda.controller().reset();
      cpu.update(pose, 0);
      EXPECT_EQ(cuda.update(pose, 0).status, Status::kOk);
      EXPECT_THAT(cuda.controller().samples().costs,
                  testing::Pointwise(testing::FloatNear(0.05F), cpu.controller().samples().costs));
    }
  };
  const auto options = [](const DriveRobot& robot, Backend backend) {
    Options few = on({"", backend, Simd::kAuto}, navigation_options(robot));
    few.samples = 100;
    few.horizon = 20;
    return few;
  };
  const DriveRobot omni{.max_side_speed = 1};
  const DriveRobot car{.turning_radius = 0.5F};
  const Route route{{{1, 2.5}, {4, 2.5}}, Goal{4.5, 2.6, 1}};
  compare(
      [&](Backend backend) { return OmniNavigator(room(), omni, {4.5, 2.6, 1}, options(omni, backend)); });
  compare([&](Backend backend) { return OmniPathNavigator(room(), omni, route, options(omni, backend)); });
  compare([&](Backend backend) { return PathNavigator(room(), car, route, options(car, backend)); });
}

TEST(CpuVsCudaOnAMap, EverySampleAmongObstacles) {
  OccupancyGrid map = room();
  fill(map, 1.9, 2.6, 2.3, 4);
  fill(map, 0, 0, 8, 2);
  Options options = navigation_options({});
  options.samples = 333;
  Navigator cpu(map, {}, {7, 2.5, 1}, on({"", Backend::kCpu, Simd::kAuto}, options));
  Navigator cuda(map, {}, {7, 2.5, 1}, on({"", Backend::kCuda, Simd::kAuto}, options));
  for (const Pose& pose : {Pose{1.3, 2.4, 0.1}, Pose{1.3, 2.18, 0}}) {  // the second is inside the margin
    cpu.controller().reset({0.3F, 0});
    cuda.controller().reset({0.3F, 0});
    const int rejected = cpu.update(pose, 0).rejected_samples;
    EXPECT_EQ(cuda.update(pose, 0).rejected_samples, rejected);
    EXPECT_GT(rejected, 10);
    EXPECT_THAT(cuda.controller().samples().costs,
                testing::Pointwise(testing::FloatNear(0.05F), cpu.controller().samples().costs));
    EXPECT_LT((cuda.controller().plan() - cpu.controller().plan()).cwiseAbs().maxCoeff(), 2e-3F);
  }
}

}  // namespace
}  // namespace mppi::test
