// People who cross the robot's way.

#include "navigation/support.hpp"
#include "support/files.hpp"
#include "world/obstacle_tracker.hpp"

namespace mppi::test {
namespace {

/// Each of six is timed to meet a robot that drives from (1, 5) along x at 1 m/s.
std::vector<cli::MovingDisc> draw_walkers(int seed) {
  Uniform draw(seed);
  std::vector<cli::MovingDisc> walkers;
  for (int i = 0; i < 6; ++i) {
    const double x = 4 + 2.4 * i + draw(-0.6, 0.6);
    const double heading = (draw(0, 1) < 0.5 ? 1 : -1) * (kPi / 2 + draw(-0.5, 0.5));
    const double speed = draw(0.5, 1.2);
    const double meeting_time = x - 1 + 0.25;
    const auto get_state = [&](double time) {
      const double length = speed * (time - meeting_time);
      return cli::DiscState{time, {x + length * std::cos(heading), 5 + length * std::sin(heading)}, 0.25};
    };
    walkers.push_back({{get_state(0), get_state(60)}});
  }
  return walkers;
}

cli::Task make_crossing_task(int seed) {
  return {.robot = {.length = 0.6F, .width = 0.45F, .max_speed = 1},
          .start = {1, 5, 0},
          .goal = {19, 5},
          .time_limit = 32,
          .lidar_range = 8,
          .obstacles = draw_walkers(seed)};
}

TEST(Walkers, AreAvoidedByLidarAlone) {
  const int scene_count = get_seed_count(2, 100);
  int arrival_count = 0;
  for (int seed = 0; seed < scene_count; ++seed) {
    const cli::Drive run = run_task({200, 100, 0.1}, make_crossing_task(seed));
    arrival_count += run.outcome == cli::Outcome::kArrived ? 1 : 0;
    std::cout << "seed " << seed << ": " << run.moments.back().time << " s, clearance " << run.clearance
              << " m\n";
  }
  EXPECT_GE(arrival_count, 0.95 * scene_count);
}

TEST(Walkers, LeaveNoTrailAndArePutInTheMapOnceTheyStand) {
  const OccupancyGrid floor(120, 120, 0.05);
  const std::vector<cli::MovingDisc> walker = {{{{0, {2, 3.2}, 0.25}, {3, {4.4, 3.2}, 0.25}}}};
  Navigator navigator(floor, {}, {1, 1}, make_options_for({}));
  const Pose pose{1, 3, 0};
  const auto count_cells_after = [&](int first_scan, int last_scan) {
    for (int i = first_scan; i <= last_scan; ++i) {
      Scan scan = simulate_scan(floor, pose, 8, 720);
      std::ranges::fill(scan.ranges, 8.0F);
      cli::add_discs_to_scan(walker, 0.1 * i, pose, scan);
      navigator.add_scan(scan, pose, 0.1 * i);
    }
    return std::ranges::count(navigator.map().grid().cells(), OccupancyGrid::kOccupied);
  };
  EXPECT_EQ(count_cells_after(0, 20), 0);
  // It is then at x = 3.6, and a second later at 4.4.
  const Predictions<2> predicted =
      navigator.controller().cost().moving_obstacles.predictions[costs::GiveWay::kTracked];
  EXPECT_LT(predicted.distance(Vec<float, 2>(4.4F, 3.2F), 1, Vec<float, 2>(4.4F, 3.2F), 1), -0.25);
  EXPECT_GT(count_cells_after(21, 50), 5);
}

TEST(Walkers, StayTrackedAtAnyScanRate) {
  const std::vector<cli::MovingDisc> walker = {{{{0, {2, 3.2}, 0.25}, {3, {4.4, 3.2}, 0.25}}}};
  const Pose pose{1, 3, 0};
  for (const int rate : {10, 100, 400}) {
    detail::ObstacleTracker tracker;
    for (int i = 0; i <= 2 * rate; ++i) {
      const double time = static_cast<double>(i) / rate;
      Scan scan = simulate_scan({1, 1, 10}, pose, 8, 720);
      std::ranges::fill(scan.ranges, 8.0F);
      cli::add_discs_to_scan(walker, time, pose, scan);
      tracker.add_scan(scan, pose, time);
      if (time < 0.7) continue;
      ASSERT_EQ(tracker.get_movers().size(), 1) << rate << " Hz, at " << time << " s";
      EXPECT_NEAR(tracker.get_movers()[0].velocity.x(), 0.8, 0.15);
    }
  }
}

TEST(Walkers, OfTheUsersOwnTrackerAreAvoided) {
  const OccupancyGrid floor(200, 100, 0.1);
  cli::Task task = make_crossing_task(0);
  task.lidar_range = 0;
  task.obstacles.resize(1);
  EXPECT_EQ(run_task(floor, task).outcome, cli::Outcome::kContact);

  cli::AnyNavigator navigator = cli::make_navigator(floor, task, make_options_for(task.robot));
  const std::vector<cli::DiscState>& states = task.obstacles[0].states;
  std::get<Navigator>(navigator).set_predictions({{0.25, {states[0].centre, states[1].centre}, 0.01}}, 0, 60);
  const cli::Drive run = cli::drive(floor, task, navigator, [](const cli::Drive&, double) {});
  EXPECT_EQ(run.outcome, cli::Outcome::kArrived);
  EXPECT_GT(run.clearance, 0.1);
  EXPECT_THAT([&] { std::get<Navigator>(navigator).set_predictions({{0.25, {}}}, 0, 1); },
              refuses_with("no position"));
}

TEST(ObstaclesFile, ReadsTheSameHoweverItWasSaved) {
  const Scratch scratch;
  for (const char* text :
       {"id,t,x,y,radius\n7,0,1,2,0.5\n7,2,3,2,0.5\n", "7 2 3 2 0.5\n7 0 1 2 0.5",
        "\xEF\xBB\xBFWalkers\r\n\r\nRadius (m);X;Y;Time;ID\r\n0,5;1;2;0;Ann\r\n;;;;\r\n0,5;3;2;2;Ann\r\n"}) {
    const std::vector<cli::MovingDisc> discs = cli::read_moving_discs(scratch.write("o.csv", text));
    ASSERT_EQ(discs.size(), 1);
    EXPECT_EQ(discs[0].get_state(0.5).centre, (Waypoint{1.5, 2}));
    EXPECT_EQ(discs[0].get_state(9).centre, (Waypoint{3, 2}));
    EXPECT_EQ(discs[0].get_state(1).radius, 0.5);
  }
  for (const auto& [text, cause] :
       std::vector<std::pair<std::string, std::string>>{{"id,t,x,y\n1,0,1,2\n", "called 'radius'"},
                                                        {"1,0,1,2\n", "line 1 has 4 columns"},
                                                        {"1,0,1,2,0,5\n", "line 1 has 6 columns"},
                                                        {"1,0,1,far,1\n", "y is 'far'"},
                                                        {"1,0,1,2,0\n", "radius is 0"},
                                                        {"1;0;1.500;2;0,5\n", "one decimal mark"},
                                                        {"1,0,1,2,1\n1,0,2,2,1\n", "two rows for t = 0"},
                                                        {"id,t,x,y,radius\n", "no rows"}}) {
    EXPECT_THAT([&] { cli::read_moving_discs(scratch.write("o.csv", text)); }, refuses_with("o.csv", cause));
  }
}

}  // namespace
}  // namespace mppi::test
