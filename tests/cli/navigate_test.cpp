// The mppi program, judged only by what it prints and writes.

#include <stb_image.h>

#include <algorithm>
#include <ranges>
#include <sstream>

#include "cli/program.hpp"
#include "mppi/io/ros_map.hpp"
#include "support/backends.hpp"
#include "support/files.hpp"
#include "support/maps.hpp"

namespace mppi::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;
using Arguments = std::vector<std::string>;

struct Row {
  double t, x, y, yaw, v, w;
};

struct ProgramRun {
  int status;
  std::string out;
  std::string errors;
  std::string csv;
  std::vector<Row> rows;
};

ProgramRun navigate(const std::string& map, const std::string& flags, bool on_a_terminal = false) {
  const Scratch scratch;
  Arguments arguments = {"mppi", "navigate", "--map", map};
  std::istringstream words(flags);
  for (std::string word; words >> word;) arguments.push_back(word);
  for (const auto& [flag, value] :
       {std::pair("--csv"s, scratch.path("run.csv")), std::pair("--backend"s, "cpu"s)}) {
    if (!flags.contains(flag)) arguments.insert(arguments.end(), {flag, value});
  }
  std::vector<const char*> pointers(arguments.size());
  std::ranges::transform(arguments, pointers.begin(), [](const auto& word) { return word.c_str(); });
  std::ostringstream out;
  std::ostringstream errors;
  const int status =
      cli::run_program(static_cast<int>(pointers.size()), pointers.data(), {out, errors, on_a_terminal});

  ProgramRun outcome{status, out.str(), errors.str(), contents_of(scratch.path("run.csv")), {}};
  std::istringstream lines(outcome.csv);
  for (std::string line; std::getline(lines, line);) {
    Row r{};
    std::istringstream cells(line);
    char comma = 0;
    if (cells >> r.t >> comma >> r.x >> comma >> r.y >> comma >> r.yaw >> comma >> r.v >> comma >> r.w)
      outcome.rows.push_back(r);
  }
  return outcome;
}

/// The default robot: no contact, no limit broken, and poses that its speeds explain.
void expect_sound_run(const std::string& map, const ProgramRun& run) {
  ASSERT_EQ(run.status, 0) << run.out << run.errors;
  const OccupancyGrid grid = io::read_ros_map(map);
  for (std::size_t i = 1; i < run.rows.size(); ++i) {
    const Row& from = run.rows[i - 1];
    const Row& to = run.rows[i];
    const double dt = to.t - from.t;
    ASSERT_TRUE(dt > 0 && dt <= 0.1);
    ASSERT_TRUE(std::abs(to.v) <= 2 && std::abs(to.w) <= 2) << to.t;
    ASSERT_TRUE(std::abs(to.v - from.v) <= 2 * dt + 2e-6 && std::abs(to.w - from.w) <= 4 * dt + 2e-6) << to.t;
    ASSERT_NEAR(to.yaw - from.yaw, to.w * dt, 2e-6);
    ASSERT_NEAR(to.x - from.x, to.v * dt * std::cos((from.yaw + to.yaw) / 2), 1e-4);
    ASSERT_NEAR(to.y - from.y, to.v * dt * std::sin((from.yaw + to.yaw) / 2), 1e-4);
    ASSERT_FALSE(touches_between(grid, {from.x, from.y, from.yaw}, {to.x, to.y, to.yaw})) << to.t;
  }
  EXPECT_LE(std::abs(run.rows.back().v), 0.05);
}

const std::string demo_map = source_folder() / "examples/maps/workshop.yaml";
const std::string trip = "--start 1,1,0 --goal 11,7 ";

TEST(Navigate, DrivesTheDemoAndWritesItsFiles) {
  const Scratch scratch;
  const ProgramRun run =
      navigate(demo_map, "--start=1,1,0.5 --goal 11,7,-1.5 --plot " + scratch.path("run.png"));
  expect_sound_run(demo_map, run);
  EXPECT_THAT(run.csv, testing::StartsWith(
                           "t,x,y,yaw,v,w,status\n0.000000,1.000000,1.000000,0.500000,0.000000,0.000000,"));
  EXPECT_LE(std::hypot(run.rows.back().x - 11, run.rows.back().y - 7), 0.1);
  EXPECT_NEAR(std::remainder(run.rows.back().yaw + 1.5, 2 * kPi), 0, 0.1);
  EXPECT_THAT(run.out,
              testing::MatchesRegex(
                  "reached the goal: time [^\n]* clearance [^\n]* update [^\n]* back end cpu[^\n]*\n"));
  EXPECT_EQ(run.errors, "");
  int width = 0;
  int height = 0;
  EXPECT_NE(stbi_info(scratch.path("run.png").c_str(), &width, &height, nullptr), 0);
  EXPECT_GT(std::min(width, height), 500);
}

TEST(Navigate, TheSameSeedGivesTheSameRun) {
  const std::string first = navigate(demo_map, trip + "--seed 7").csv;
  const ProgramRun watched = navigate(demo_map, trip + "--seed 7", true);
  EXPECT_EQ(watched.csv, first);
  EXPECT_THAT(watched.errors, HasSubstr("m to go"));
  EXPECT_NE(navigate(demo_map, trip + "--seed 8").csv, first);
}

TEST(Navigate, SaysWhyItDidNotArrive) {
  const ProgramRun late = navigate(demo_map, trip + "--time-limit 1");
  EXPECT_EQ(late.status, 1);
  EXPECT_THAT(late.out, HasSubstr("time limit"));
  EXPECT_EQ(late.rows.back().t, 1);
  const ProgramRun wide = navigate(demo_map, trip + "--footprint 1.3x1.3");
  EXPECT_EQ(wide.status, 1);
  EXPECT_THAT(wide.out, HasSubstr("no route"));
}

TEST(Navigate, RefusesBadInputWithTheCauseAndTouchesNoFile) {
  const Scratch scratch;
  const std::string config = scratch.write("good.yaml", "samples: 512");
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"--start 0.05,1,0 --goal 11,7", "the start (0.05, 1) is in a wall"},
      {"--start 0.25,1,0 --goal 11,7", "footprint overlaps a wall"},
      {"--start -2.25,3,1.57 --goal 11,7", "the start (-2.25, 3) is off the map"},
      {"--start 1,1,0 --goal 11.95,7", "the goal (11.95, 7) is in a wall"},
      {"--start 1,1,0 --goal 11.88,7", "so near a wall"},
      {"--start 1,1,0 --goal 11,1e300", "off the map"},
      {"--start 1,1 --goal 11,7", "--start is '1,1', but must be X,Y,YAW"},
      {"--start 1,nan,0 --goal 11,7", "--start is '1,nan,0'"},
      {"--start 1,1,0 --goal 11,7,", "--goal is '11,7,'"},
      {"--start 1,1,0", "--goal is required"},
      {trip + "--footprint 0.4", "LENGTHxWIDTH"},
      {trip + "--footprint 0x0.3", "footprint is 0 x 0.3"},
      {trip + "--max-speed -1", "--max-speed is -1"},
      {trip + "--tolerance 0,1", "--tolerance is '0,1'"},
      {trip + "--seed -1", "--seed is '-1'"},
      {trip + "--backend gpu", "--backend"},
      {trip + "--plot no/such/folder.png", "no folder"},
      {trip + "--plot picture.svg", ".png"},
      {trip + "--csv " + demo_map, "would overwrite the map"},
      {trip + "--lidar 0.2", "must see at least"},
      {trip + "--robot tank", "--robot"},
      {trip + "--turning-radius 1", "needs --robot ackermann"},
      {trip + "--path " + demo_map, "no row with numbers"},
      {trip + "--path " + scratch.write("far.csv", "1,1\n1100,700\n"), "(1100, 700) is off the map"},
      {trip + "--config " + scratch.write("typo.yaml", "sampels: 9"), "the nearest is 'samples'"},
      {trip + "--config " + config + " --csv " + config, "would overwrite"},
      {trip + "--footprint-polygon=0,0;1,1", "at least 3 corners"},
      {trip + "--footprint-polygon=0,0;1,1;1", "a corner of --footprint-polygon is '1'"},
      {trip + "--radius 0.2 --footprint 1x1", "excludes"},
      {trip + "--max-reverse-speed -1", "--max-reverse-speed is -1"},
      {trip + "--obstacles " + config, "needs --lidar"},
      {trip + "--speed-mask missing.yaml", "missing.yaml"},
      {trip + "--fly", "--fly"}};
  for (const auto& [flags, cause] : faults) {
    const ProgramRun run = navigate(demo_map, flags);
    EXPECT_EQ(run.status, 2) << flags;
    EXPECT_THAT(run.errors, HasSubstr(cause));
    EXPECT_EQ(run.csv + run.out, "");
  }
  EXPECT_THAT(navigate("missing.yaml", trip).errors,
              AllOf(HasSubstr("missing.yaml"), HasSubstr("no such file")));
}

/// Saves a grid as a ROS map.
std::string save(const Scratch& scratch, const OccupancyGrid& grid) {
  std::string image = "P5 " + std::to_string(grid.width()) + " " + std::to_string(grid.height()) + " 255\n";
  for (int row = grid.height() - 1; row >= 0; --row) {
    for (int column = 0; column < grid.width(); ++column) image += grid.blocked(column, row) ? '\0' : '\xFE';
  }
  scratch.write("map.pgm", image);
  return scratch.write("map.yaml", "image: map.pgm\nresolution: 0.05\norigin: [0, 0, 0]\n");
}

/// Whether the robot came near every point, one after another.
bool visits_in_order(const ProgramRun& run, const std::vector<Waypoint>& points, double within) {
  auto row = run.rows.begin();
  for (const Waypoint& point : points) {
    row = std::find_if(row, run.rows.end(),
                       [&](const Row& r) { return std::hypot(r.x - point.x, r.y - point.y) < within; });
  }
  return row != run.rows.end();
}

void expect_no_contact(const std::string& map, const ProgramRun& run) {
  ASSERT_EQ(run.status, 0) << run.out << run.errors;
  const OccupancyGrid grid = io::read_ros_map(map);
  for (const Row& row : run.rows) ASSERT_FALSE(touches(grid, {row.x, row.y, row.yaw})) << row.t;
}

TEST(NavigateByLidar, WhatLiesBeyondTheRangeHasNoEffect) {
  const Scratch scratch;
  const auto run_in = [&](int width, bool walled, const std::string& flags) {
    OccupancyGrid grid(width, 100, 0.05);
    fill(grid, 3, 1.5, 3.3, 3.2);
    if (walled) fill(grid, 9, 0.8, 9.1, 5);
    return navigate(save(scratch, grid), "--start 1,2.5,0 --goal 11,2.5 --time-limit 2.5 " + flags).csv;
  };
  // In that time it drives 4 m at most, and so sees no further than x = 8.
  const std::string open = run_in(240, false, "--lidar 3");
  EXPECT_THAT(open, HasSubstr("\n2.500000,"));
  EXPECT_EQ(run_in(240, true, "--lidar 3"), open);
  EXPECT_EQ(run_in(500, true, "--lidar 3"), open);
  EXPECT_NE(run_in(240, true, "--lidar 9"), run_in(240, false, "--lidar 9"));
}

TEST(NavigateByLidar, LeavesADeadEndThatItCouldNotSeeAndFindsOutThatThereIsNoWay) {
  const Scratch scratch;
  OccupancyGrid grid(200, 100, 0.05);
  fill(grid, 2.5, 1.5, 7, 1.6);
  fill(grid, 2.5, 3.4, 7, 3.5);
  fill(grid, 6.9, 1.5, 7, 3.5);
  const std::string flags = "--start 1,2.5,0 --goal 9,2.5 --lidar 2";
  const ProgramRun run = navigate(save(scratch, grid), flags);
  expect_sound_run(save(scratch, grid), run);
  EXPECT_TRUE(visits_in_order(run, {{4.5, 2.5}, {2.4, 2.5}}, 0.9));

  fill(grid, 6.9, 0, 7, 5);
  EXPECT_THAT(navigate(save(scratch, grid), flags).out, HasSubstr("no route"));
}

TEST(NavigateByLidar, CrossesAWorldThatIsFarLargerThanItsWindow) {
  const Scratch scratch;
  OccupancyGrid grid(600, 100, 0.05);
  for (const double x : {6.0, 18.0}) {
    fill(grid, x, 0, x + 0.1, 3.8);
    fill(grid, x + 6, 1.2, x + 6.1, 5);
  }
  const std::string map = save(scratch, grid);
  const std::string flags = "--start 1,2.5,0 --goal 28,2.5,1 --max-speed 1";
  const ProgramRun run = navigate(map, flags + " --lidar 5");
  ASSERT_NO_FATAL_FAILURE(expect_sound_run(map, run));
  EXPECT_LT(run.rows.back().t, 1.25 * navigate(map, flags).rows.back().t);
}

TEST(NavigateRobots, ACarKeepsItsRadiusAndParksSideways) {
  const ProgramRun run =
      navigate(demo_map, "--start 1,1,0 --goal 1,1.6,0 --robot ackermann --turning-radius 0.6");
  expect_sound_run(demo_map, run);
  for (const Row& row : run.rows) ASSERT_LE(std::abs(row.w), std::abs(row.v) / 0.6 + 2e-6);
  expect_sound_run(demo_map, navigate(demo_map, trip + "--robot ackermann"));
}

TEST(NavigateRobots, AnOmnidirectionalBaseStepsSidewaysAndKeepsItsTopSpeed) {
  const ProgramRun step = navigate(demo_map, "--start 1,1,0 --goal 1,1.6,0 --robot omni");
  ASSERT_NO_FATAL_FAILURE(expect_no_contact(demo_map, step));
  EXPECT_THAT(step.csv, testing::StartsWith("t,x,y,yaw,v,w,status,v_left\n"));
  for (const Row& row : step.rows) ASSERT_LT(std::abs(row.yaw), 0.3);

  const ProgramRun run = navigate(demo_map, trip + "--robot omni");
  ASSERT_NO_FATAL_FAILURE(expect_no_contact(demo_map, run));
  for (std::size_t i = 1; i < run.rows.size(); ++i)
    ASSERT_LE(std::hypot(run.rows[i].x - run.rows[i - 1].x, run.rows[i].y - run.rows[i - 1].y), 0.1 + 1e-5);
}

TEST(PathFollowCommand, EachRobotDrivesARoundTripInOrderAndRoundWhatBlocksIt) {
  const Scratch scratch;
  OccupancyGrid grid(180, 120, 0.05);
  fill(grid, 4, 0.5, 5, 1.8);
  const std::string map = save(scratch, grid);
  const std::string flags =
      "--start 1,1,0 --path " + scratch.write("tour.csv", "x;y\n1;1\n8;1\n8;5\n1;5\n1;1\n");
  for (const char* kind : {" --robot diff", " --robot omni", " --robot ackermann", " --lidar 3"}) {
    SCOPED_TRACE(kind);
    const ProgramRun run = navigate(map, flags + kind);
    ASSERT_NO_FATAL_FAILURE(expect_no_contact(map, run));
    EXPECT_TRUE(visits_in_order(run, {{2, 1}, {8, 1}, {8, 5}, {1, 5}, {1, 1}}, 0.35));
    EXPECT_TRUE(visits_in_order(run, {{8, 3}, {5, 5}, {4, 5}, {1, 3}}, 0.12));
    EXPECT_LT(run.rows.back().t, 20);
  }
  fill(grid, 4, 0, 5, 6);
  EXPECT_THAT(navigate(save(scratch, grid), flags).out, HasSubstr("no route"));
}

TEST(NavigateOnASite, TakesAnOutlineMasksAndMovingObstacles) {
  const Scratch floor;
  const Scratch site;
  OccupancyGrid mask(160, 80, 0.05);
  fill(mask, 3, 0, 3.5, 2.5);
  const std::string map = save(floor, {160, 80, 0.05});
  const std::string flags =
      "--start 1,1,0 --footprint-polygon=0.4,0.1;-0.1,0.1;-0.1,-0.1;0.4,-0.1; --keepout-mask " +
      save(site, mask) + " --lidar 5 --obstacles " +
      site.write("people.csv", "id,t,x,y,radius\n1,0,5,5,0.2\n1,9,5,-4,0.2\n");
  const ProgramRun run =
      navigate(map, flags + " --goal 7,1,1 --yaw-tolerance 0.03 --plot " + site.path("run.gif"));
  ASSERT_EQ(run.status, 0) << run.out << run.errors;
  EXPECT_NEAR(run.rows.back().yaw, 1, 0.03);
  for (const Row& row : run.rows) ASSERT_TRUE(row.x < 3 || row.x > 3.5 || row.y > 2.6) << row.t;
  EXPECT_THAT(navigate(map, flags + " --goal 3.2,1").errors, HasSubstr("in a keep-out area"));
  EXPECT_THAT(navigate(map, flags + " --goal 7,1 --csv " + site.path("map.pgm")).errors,
              HasSubstr("would overwrite"));
}

TEST(NavigateWithSettings, ThePlantDiffersAsTheFileSaysAndFlagsWin) {
  const Scratch scratch;
  const std::string hall = save(scratch, {400, 60, 0.05});
  const auto run_with = [&](const std::string& settings, const std::string& flags = "") {
    return navigate(hall, "--start 1,1.5,0 --goal 19,1.5 --time-limit 3 --config " +
                              scratch.write("c.yaml", settings) + flags);
  };
  // The command rises by 0.1 m/s a period, to 1 m/s.
  const std::string slow = "upper: [1, 2]\n";
  EXPECT_NEAR(run_with(slow).rows.back().v, 1, 0.02);
  EXPECT_NEAR(run_with(slow + "plant: {speed_error: -0.2}").rows.back().v, 0.8, 0.02);
  EXPECT_NEAR(run_with("plant: {grip: 0.25}").rows[20].v, 0.5, 0.03);
  EXPECT_NEAR(run_with("plant: {grip: 0.25}", " --max-decel 8").rows[20].v, 0.5, 0.03);
  const ProgramRun late = run_with("plant: {delay: 0.1}");
  EXPECT_EQ(late.rows[2].v, 0);
  EXPECT_NEAR(late.rows[3].v, 0.1, 0.01);
  EXPECT_NEAR(run_with("plant: {lag: 0.1}").rows[1].v, 0.1 * (1 - std::exp(-0.5)), 0.005);
  EXPECT_NE(run_with("plant: {pose_noise: 0.01}").csv, run_with("seed: 0").csv);
  EXPECT_EQ(run_with("seed: 5", " --seed 6").csv, run_with("seed: 6").csv);
}

class NavigateData : public WithPublicData {
 protected:
  /// Runs every `stride`-th BARN world, or all of them if MPPI_ALL_WORLDS is set, and gives the mean time.
  static double barn_time(std::size_t stride, const std::string& flags,
                          void (*check)(const std::string&, const ProgramRun&)) {
    std::vector<std::string> maps;
    for (const auto& file : std::filesystem::directory_iterator(data() / "barn")) {
      if (file.path().extension() == ".yaml") maps.push_back(file.path());
    }
    std::ranges::sort(std::views::reverse(maps));
    EXPECT_GE(maps.size(), 25U);
    double total = 0;
    int worlds = 0;
    for (std::size_t i = 0; i < maps.size();
         i += std::getenv("MPPI_ALL_WORLDS") != nullptr ? 1 : stride, ++worlds) {
      SCOPED_TRACE(maps[i]);
      const ProgramRun run = navigate(maps[i], "--start -2.25,3,1.57 --goal -2.25,13 " + flags);
      check(maps[i], run);
      const auto near =
          std::ranges::find_if(run.rows, [](const Row& r) { return std::hypot(r.x + 2.25, r.y - 13) <= 1; });
      total += near != run.rows.end() ? near->t : 100;
    }
    std::cout << worlds << " worlds, mean time " << total / worlds << " s\n";
    return total / worlds;
  }
};

TEST_F(NavigateData, BarnWorlds) { EXPECT_LE(barn_time(10, "", expect_sound_run), 5.5); }

TEST_F(NavigateData, BarnWorldsByLidar) { EXPECT_LE(barn_time(20, "--lidar 5", expect_sound_run), 6); }

TEST_F(NavigateData, BarnWorldsByALidarWithABlindSector) {
  EXPECT_LE(barn_time(20, "--lidar 5 --lidar-fov 270", expect_sound_run), 5.5);
}

TEST_F(NavigateData, BarnWorldsWithAPlantThatDiffers) {
  const Scratch scratch;
  for (const std::string lag : {"lag: 0.1", "delay: 0.1"}) {
    for (const char* error : {", speed_error: 0.1}", ", speed_error: -0.1}"}) {
      const std::string config = scratch.write("c.yaml", "plant: {pose_noise: 0.01, " + lag + error);
      EXPECT_LE(barn_time(25, "--config " + config, expect_no_contact), 6.5);
    }
  }
}

TEST_F(NavigateData, CrossesRosMapsNearTopSpeed) {
  struct Crossing {
    std::string map;
    Pose start;
    Pose goal;
  };
  for (const Crossing& crossing :
       {Crossing{"depot", {2, 2, 0}, {28, 13}}, Crossing{"tb3_sandbox", {-2, -0.55, 0}, {2, 0.55}}}) {
    const std::string map = data() / "ros_maps" / (crossing.map + ".yaml");
    std::ostringstream flags;
    flags << "--start " << crossing.start.x << ',' << crossing.start.y << ",0 --goal " << crossing.goal.x
          << ',' << crossing.goal.y;
    const ProgramRun run = navigate(map, flags.str());
    ASSERT_NO_FATAL_FAILURE(expect_sound_run(map, run));
    EXPECT_LE(std::hypot(run.rows.back().x - crossing.goal.x, run.rows.back().y - crossing.goal.y), 0.1);
    // Getting going and stopping cost one second between them.
    const double floor =
        std::hypot(crossing.goal.x - crossing.start.x, crossing.goal.y - crossing.start.y) / 2 + 1;
    EXPECT_LE(run.rows.back().t, 1.1 * floor + 0.5);
  }
}

}  // namespace
}  // namespace mppi::test
