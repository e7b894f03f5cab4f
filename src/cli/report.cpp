#include "cli/report.hpp"

#include <algorithm>
#include <cmath>
#include <format>

namespace mppi::cli {
namespace {

std::string describe(Outcome outcome, const AnyNavigator& navigator) {
  switch (outcome) {
    case Outcome::kArrived:
      return "reached the goal";
    case Outcome::kNoRoute:
      return "not reached (no route to the goal is wide enough for the robot)";
    case Outcome::kContact:
      return "not reached (the robot touched an obstacle)";
    case Outcome::kStuck:
      return "not reached (the robot is stuck)";
    case Outcome::kOutOfTime:
      return "not reached (the time limit ran out)";
    case Outcome::kDeviceError:
      return std::string("not reached (") +
             std::visit([](const auto& chosen) { return chosen.controller().device_error(); }, navigator) +
             ")";
  }
  return "";
}

}  // namespace

std::string describe_updates(std::vector<double> latencies, const std::string& back_end) {
  std::string text;
  std::ranges::sort(latencies);
  if (!latencies.empty()) {
    text = std::format(", update {:.2f} ms median and {:.2f} ms worst", latencies[latencies.size() / 2] * 1e3,
                       latencies.back() * 1e3);
  }
  return text + ", back end " + back_end;
}

std::string summary(const Drive& run, const Task& task, const AnyNavigator& navigator) {
  const Moment& end = run.moments.back();
  const std::string back_end =
      std::visit([](const auto& chosen) { return chosen.controller().backend_description(); }, navigator);
  return std::format("{}: time {:.2f} s, {:.2f} m from the goal, clearance {:.3f} m{}",
                     describe(run.outcome, navigator), end.time,
                     std::hypot(end.pose.x - task.goal.x, end.pose.y - task.goal.y), run.clearance,
                     describe_updates(run.latencies, back_end));
}

std::string to_csv(const Drive& run, const Task& task) {
  const bool omni = task.robot.max_side_speed > 0;
  std::string text = std::format("t,x,y,yaw,v,w,status{}\n", omni ? ",v_left" : "");
  for (const Moment& moment : run.moments) {
    text += std::format("{:f},{:f},{:f},{:f},{:f},{:f},{}", moment.time, moment.pose.x, moment.pose.y,
                        moment.pose.yaw, moment.speed, moment.turn_rate, static_cast<int>(moment.status));
    text += omni ? std::format(",{:f}\n", moment.side_speed) : "\n";
  }
  return text;
}

}  // namespace mppi::cli
