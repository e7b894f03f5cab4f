#pragma once

#include <string>
#include <vector>

#include "cli/drive.hpp"

namespace mppi::cli {

/// The end of a summary: the updates' latencies, in seconds, and the back end.
std::string describe_updates(std::vector<double> latencies, const std::string& back_end);

/// One line: the outcome, the time, the clearance, the update's latency and the back end.
std::string summary(const Drive& run, const Task& task, const AnyNavigator& navigator);

std::string to_csv(const Drive& run, const Task& task);

}  // namespace mppi::cli
