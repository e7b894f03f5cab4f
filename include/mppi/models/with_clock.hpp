#pragma once

#include "mppi/models/with_progress.hpp"

namespace mppi::models {

/// Adds one last entry to a model's state: the seconds at the update, for costs::OnClock. A float resolves a
/// millisecond for four hours, so count from the start of the task and not from 1970.
template <class Model>
using WithClock = WithProgress<Model>;

}  // namespace mppi::models
