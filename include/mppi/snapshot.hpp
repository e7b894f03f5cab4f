#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "mppi/options.hpp"

namespace mppi {
namespace detail {

/// The clock, and the commands sent so far.
struct History {
  bool started = false;
  double time = 0;
  float window = 0;            // the seconds over which the command may change from `earlier`
  std::vector<float> earlier;  // the last command sent before the present time
  std::vector<float> latest;   // the last command sent at any time
  bool overridden = false;     // `latest` came from outside since the last update

  // A ring that covers at least the horizon.
  std::uint32_t newest = 0;
  std::vector<double> sent_times;
  std::vector<float> sent_commands;

  float last_valid_interval = 0;  // 0: there has been none
  bool missed_time = false;       // a call since `time` had no finite time
};

/// What the disturbance estimator holds. Each array is empty, or has a value for each state component, per
/// step.
struct DisturbanceProgress {
  bool has_last_state = false;
  std::vector<float> last_state;
  std::vector<float> estimate;
  std::vector<float> drift;  // what the rollouts add
  // The sizes of the innovations, by which a jump is told from noise.
  std::vector<float> mean_innovation;
  std::vector<float> last_innovation;
  std::vector<float> earlier_innovation;
};

/// Refinement's policy, laid out as in RefinementView. All but `scales` are empty unless it gave the mean.
struct PolicyProgress {
  std::vector<float> states;
  std::vector<float> controls;
  std::vector<float> gains;
  std::vector<float> scales;
};

/// All that one update leaves for the next.
struct Progress {
  std::int32_t states = 0;
  std::uint64_t draw = 0;
  std::vector<float> mean;  // `horizon` values for each channel in turn
  double plan_age = 0;
  std::int32_t failures = 0;
  History history;
  float temperature = 0;
  std::vector<float> rate;  // these are laid out as the mean is, or empty
  std::vector<std::vector<float>> candidates;
  std::vector<float> nominal;  // the trajectory that feedback holds the machine to, if there is one
  PolicyProgress policy;
  DisturbanceProgress disturbance;
};

}  // namespace detail

/// A controller at one moment: its options, plan, clock and noise counter. A controller made from it, with
/// the same model and cost, answers the same calls with the same bits on the same back end.
class Snapshot {
 public:
  Snapshot(Options taken_with, std::string description, detail::Progress progress)
      : options(std::move(taken_with)), backend(std::move(description)), progress_(std::move(progress)) {}

  /// Throws std::invalid_argument, naming the cause, for a file that is cut, damaged, foreign or too new.
  static Snapshot load(const std::filesystem::path& file);

  /// Replaces the file in one step. Throws std::runtime_error if it cannot.
  void save(const std::filesystem::path& file) const;

  const detail::Progress& progress() const { return progress_; }

  /// Change `backend`, `simd` or `threads` here to replay on another machine.
  Options options;
  /// The back end that it was taken on, in words.
  std::string backend;

 private:
  detail::Progress progress_;
};

namespace detail {

/// The bytes of a snapshot's file, and back.
std::string serialize_snapshot(const Snapshot& snapshot);
Snapshot parse_snapshot(std::string_view bytes);

}  // namespace detail
}  // namespace mppi
