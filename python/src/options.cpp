// Options as Python keywords, from the library's one table of fields.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cmath>

#include "bindings.hpp"
#include "mppi/detail/require.hpp"
#include "mppi/io/settings.hpp"
#include "options/fields.hpp"
#include "options/options.hpp"

namespace mppi::python {
namespace {

using detail::concat;

void require_value(bool is_valid, const std::string& name, nb::handle value, const std::string& expected) {
  if (is_valid) return;
  throw std::invalid_argument(concat(name, " is ", nb::repr(value).c_str(), ", but must be ", expected));
}

template <class T>
void read_field(const std::string& name, nb::handle value, T& field) {
  if constexpr (std::is_enum_v<T>) {
    const auto words = detail::get_enum_words<T>();
    std::string word;
    nb::try_cast(value, word);
    const auto found = std::ranges::find(words, word);
    std::string expected = "one of";
    for (const char* const known : words) expected += concat(known == words[0] ? " '" : ", '", known, "'");
    require_value(found != words.end(), name, value, expected);
    field = static_cast<T>(found - words.begin());
  } else if constexpr (std::same_as<T, bool>) {
    field = value.equal(nb::bool_(true));
    require_value(field || value.equal(nb::bool_(false)), name, value, "True or False");
  } else if constexpr (std::is_integral_v<T>) {
    require_value(
        nb::hasattr(value, "__index__") && nb::try_cast(value, field), name, value,
        concat("an integer from ", std::numeric_limits<T>::min(), " to ", std::numeric_limits<T>::max()));
  } else {
    require_value(nb::try_cast(value, field) && !std::isnan(field), name, value, "a number");
  }
}

template <class T>
void read_field(const std::string& name, nb::handle value, std::optional<T>& field) {
  if (value.is_none()) return field.reset();
  read_field(name, value, field.emplace());
}

/// A lone value is a list of one, and a matrix is read row by row.
template <class T>
void read_field(const std::string& name, nb::handle value, std::vector<T>& field) {
  field.clear();
  if (value.is_none()) return;
  const nb::object entries = nb::module_::import_("numpy").attr("asarray")(value, "O").attr("ravel")();
  for (const nb::handle entry : entries) {
    const std::string entry_name = concat(name, "[", field.size(), "]");
    read_field(entry_name, entry, field.emplace_back());
  }
}

template <class T>
nb::object to_python(const T& field) {
  if constexpr (std::is_enum_v<T>) {
    return nb::str(detail::get_enum_words<T>()[static_cast<int>(field)]);
  } else if constexpr (std::same_as<T, float>) {
    return nb::float_(to_shortest_double(field));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return nb::cast(field);
  } else if constexpr (requires { field.has_value(); }) {
    return field ? to_python(*field) : nb::none();
  } else {
    nb::list entries;
    for (const auto& entry : field) entries.append(to_python(entry));
    return entries;
  }
}

void set_option(Options& options, const std::string& name, nb::handle value) {
  std::vector<std::string> names;
  detail::visit_fields(options, [&](auto& field, const detail::FieldInfo& info) {
    names.emplace_back(info.name);
    if (name == info.name) read_field(name, value, field);
  });
  if (std::ranges::contains(names, name)) return;
  const nb::object nearest =
      nb::module_::import_("difflib").attr("get_close_matches")(name, names, 1, 0.0)[0];
  throw std::invalid_argument(
      concat("there is no option '", name, "'; the nearest is '", nb::str(nearest).c_str(), "'"));
}

}  // namespace

Options parse_options(const nb::dict& keywords, const Options& defaults) {
  Options options = defaults;
  for (const auto [key, value] : keywords) {
    const std::string name = nb::str(key).c_str();
    if (nb::isinstance<nb::dict>(value)) {
      for (const auto [member, member_value] : nb::borrow<nb::dict>(value))
        set_option(options, concat(name, ".", nb::str(member).c_str()), member_value);
    } else {
      set_option(options, name, value);
    }
  }
  return options;
}

nb::dict to_keywords(const Options& options) {
  nb::dict keywords;
  detail::visit_fields(options, [&](const auto& field, const detail::FieldInfo& info) {
    const std::string name = info.name;
    const std::size_t dot = name.find('.');
    if (dot == std::string::npos) {
      keywords[info.name] = to_python(field);
    } else {
      keywords.attr("setdefault")(name.substr(0, dot), nb::dict())[name.substr(dot + 1).c_str()] =
          to_python(field);
    }
  });
  return keywords;
}

void bind_options(nb::module_& module) {
  module.def(
      "complete_options",
      [](const nb::dict& keywords, const Snapshot* snapshot) {
        return to_keywords(parse_options(keywords, snapshot != nullptr ? snapshot->options : Options{}));
      },
      nb::arg("keywords"), nb::arg("snapshot").none(),
      "Gives every option. What `keywords` leaves out is the snapshot's, or the default.");
  module.def("read_settings", [](const std::filesystem::path& file) {
    const io::Settings settings = io::read_settings(file);
    nb::dict parameters;
    for (const auto& [name, values] : settings.parameters) parameters[name.c_str()] = to_python(values);
    return std::pair(to_keywords(settings.options), parameters);
  });
  module.def("write_settings", [](const std::filesystem::path& file, const nb::dict& options,
                                  const std::map<std::string, std::vector<float>>& parameters) {
    io::write_settings(file, {parse_options(options), {}, parameters});
  });
  module.def("validate_options", [](const nb::dict& keywords, int control_dim) {
    validate(parse_options(keywords), control_dim);
  });
}

}  // namespace mppi::python
