#include "mppi/io/settings.hpp"

#include <format>

#include "io/nav2_keys.hpp"
#include "io/yaml_keys.hpp"
#include "mppi/detail/files.hpp"
#include "options/options.hpp"

namespace mppi::io {
namespace {

constexpr std::pair<const char*, double Plant::*> kPlantFields[] = {{"lag", &Plant::lag},
                                                                    {"delay", &Plant::delay},
                                                                    {"speed_error", &Plant::speed_error},
                                                                    {"pose_noise", &Plant::pose_noise},
                                                                    {"yaw_noise", &Plant::yaw_noise},
                                                                    {"grip", &Plant::grip}};

void decode_parameters(const Entry& group, Settings& settings) {
  group.expect(group.node.IsMap() || group.node.IsNull(), "lines such as 'goal_weight: 2'");
  std::set<std::string> seen;
  for (const auto& pair : group.node) {
    const std::string name = pair.first.Scalar();
    const Entry entry{pair.second, "parameters." + name.substr(0, 100), pair.first.Mark().line + 1};
    detail::require(seen.insert(name).second, "line ", entry.line, ": ", entry.name, " is given twice");
    decode(entry, settings.parameters[name]);
  }
}

/// The inverse of `decode`. Numbers have the fewest digits that read back the same.
template <class T>
YAML::Node encode(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return YAML::Node(detail::get_enum_words<T>()[static_cast<int>(value)]);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return std::isinf(value) ? YAML::Node(value) : YAML::Node(std::format("{}", value));
  } else if constexpr (requires { value.has_value(); }) {
    return value ? encode(*value) : YAML::Node("auto");
  } else {
    YAML::Node list(YAML::NodeType::Sequence);
    list.SetStyle(YAML::EmitterStyle::Flow);
    for (const auto& entry : value) list.push_back(encode(entry));
    return list;
  }
}

std::vector<Key> make_keys(Settings& settings) {
  std::vector<Key> keys;
  detail::visit_fields(settings.options, [&](auto& field, const detail::FieldInfo& info) {
    const std::string name = info.name;
    const std::size_t dot = name.find('.');
    if (dot == std::string::npos) return keys.push_back(Key::for_field(name, field));
    if (keys.back().name != name.substr(0, dot)) keys.push_back({.name = name.substr(0, dot)});
    keys.back().members.push_back(Key::for_field(name.substr(dot + 1), field));
  });
  keys.push_back({.name = "plant"});
  for (const auto& [name, member] : kPlantFields)
    keys.back().members.push_back(Key::for_field(name, settings.plant.*member));
  keys.push_back(
      {.name = "parameters", .read = [&](const Entry& group) { decode_parameters(group, settings); }});
  return keys;
}

void check(const Plant& plant) {
  detail::require_between("plant.lag", plant.lag, 0, 10);
  detail::require_between("plant.delay", plant.delay, 0, 10);
  detail::require_between("plant.speed_error", plant.speed_error, -0.9, 0.9);
  detail::require_between("plant.pose_noise", plant.pose_noise, 0, 10);
  detail::require_between("plant.yaw_noise", plant.yaw_noise, 0, 1);
  detail::require_between("plant.grip", plant.grip, 0.01, 10);
}

}  // namespace

Settings read_settings(const std::filesystem::path& file, const Settings& defaults) {
  return naming("settings ", file, [&] {
    Settings settings = defaults;
    decode_keys({load_yaml(file)}, make_keys(settings), explain_nav2_key);
    settings.options = detail::resolve_overrides(settings.options, defaults.options);

    const Options& sized = defaults.options.sigma.empty() ? settings.options : defaults.options;
    if (!sized.sigma.empty()) validate(settings.options, static_cast<int>(sized.sigma.size()));
    check(settings.plant);
    return settings;
  });
}

void write_settings(const std::filesystem::path& file, const Settings& settings) {
  const Settings defaults;
  std::map<std::string, std::string> default_texts;
  detail::visit_fields(defaults.options, [&](const auto& field, const detail::FieldInfo& info) {
    default_texts[info.name] = YAML::Dump(encode(field));
  });
  YAML::Node root(YAML::NodeType::Map);
  detail::visit_fields(settings.options, [&](const auto& field, const detail::FieldInfo& info) {
    const std::string name = info.name;
    if (YAML::Dump(encode(field)) == default_texts[name]) return;
    const std::size_t dot = name.find('.');
    (dot == std::string::npos ? root[name] : root[name.substr(0, dot)][name.substr(dot + 1)]) = encode(field);
  });
  for (const auto& [name, member] : kPlantFields) {
    if (settings.plant.*member != defaults.plant.*member)
      root["plant"][name] = encode(settings.plant.*member);
  }
  for (const auto& [name, values] : settings.parameters)
    root["parameters"][name] = values.size() == 1 ? encode(values[0]) : encode(values);
  detail::write_file(file, YAML::Dump(root) + "\n");
}

}  // namespace mppi::io
