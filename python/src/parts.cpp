#include "parts.hpp"

namespace mppi::python {

void PartFields::read(const char* name, std::span<float> member) const {
  if (!has(name)) {
    std::vector<double> defaults(member.size());
    std::ranges::transform(member, defaults.begin(), to_shortest_double);
    fields_[name] =
        member.size() == 1 ? nb::cast(defaults[0]) : nb::cast(make_array(defaults, {member.size()}));
    return;
  }
  const InputArray<double> values = get_array(name);
  detail::require(values.size() == member.size() || values.ndim() == 0, name, " has ", values.size(),
                  " entries, but must have ", member.size());
  for (std::size_t i = 0; i < member.size(); ++i) {
    member[i] = static_cast<float>(values.data()[values.ndim() == 0 ? 0 : i]);
    detail::require(!std::isnan(member[i]), name, " holds a NaN");
  }
}

void PartFields::read(const char* name, bool& member) const {
  float value = member ? 1 : 0;
  read(name, value);
  member = value != 0;
}

std::vector<float> PartFields::read_list(const char* name, std::size_t count, float default_value) const {
  std::vector<float> values(count, default_value);
  read(name, values);
  return values;
}

std::vector<std::vector<float>> PartFields::get_rows(const char* name, std::size_t column_count) const {
  std::vector<std::vector<float>> rows;
  if (!has(name)) return rows;
  const InputArray<double> values = get_array(name);
  detail::require(values.size() == 0 || (values.ndim() == 2 && values.shape(1) == column_count), name,
                  " must be a matrix with ", column_count, " columns");
  for (std::size_t first = 0; first < values.size(); first += column_count)
    rows.emplace_back(values.data() + first, values.data() + first + column_count);
  return rows;
}

void define_part(nb::module_& module, const std::string& name, trace::Part (*make)(const PartFields&)) {
  module.def(("make_" + name).c_str(), [make](const nb::dict& fields) { return make(PartFields(fields)); },
             nb::arg("fields"));
}

}  // namespace mppi::python
