#pragma once

#include "mppi/models/arm.hpp"
#include "parts.hpp"

namespace mppi::python {

inline constexpr int kMaxJoints = 8;

/// Gives `make(arm)`, for the arm that the fields of mppi.models.Arm describe.
template <class Make>
trace::Part dispatch_arm(const PartFields& fields, const Make& make) {
  const auto rows = fields.get_rows("rows", 4);
  const std::vector<float> radii = fields.read_list("radii", rows.size(), DhRow().radius);
  const std::vector<float> slides = fields.read_list("slides", rows.size(), 0);
  bool is_modified = false;
  fields.read("modified", is_modified);
  const auto make_with = [&]<int Joints, Dh Convention>(models::Arm<Joints, Convention> part) {
    for (int i = 0; i < Joints; ++i)
      part.rows[i] = {rows[i][0], rows[i][1], rows[i][2], rows[i][3], radii[i], slides[i] != 0};
    MPPI_READ(tool), MPPI_READ(tool_radius);
    return make(part);
  };
  return dispatch_size<1, kMaxJoints>("the number of rows", rows.size(), [&]<int Joints> {
    return is_modified ? make_with(models::Arm<Joints, Dh::kModified>{}) : make_with(models::Arm<Joints>{});
  });
}

}  // namespace mppi::python
