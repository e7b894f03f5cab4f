#include "mppi/snapshot.hpp"

#include <bit>
#include <cstring>
#include <string_view>

#include "mppi/detail/files.hpp"
#include "mppi/detail/require.hpp"
#include "options/fields.hpp"

// The file: 8 bytes of magic, a 32-bit version, a 64-bit length, that many bytes of fields, and a 64-bit
// FNV-1a hash of all before it. Numbers are little-endian. A bool is one byte and an enum four. An optional
// is a bool and then its value, if any; a list or a string is a 32-bit count and then its elements.

namespace mppi {
namespace {

using detail::require;

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "MPPISNAP";
constexpr std::uint32_t kVersion = 3;
constexpr std::uintmax_t kMaxFileBytes = 256U << 20U;

/// The order of the fields. A change here needs a new version, and the old one must still be read.
template <class Archive, class Text, class Settings, class State>
void transfer(Archive& archive, std::uint32_t version, Text& backend, Settings& options, State& state) {
  const auto transfer_options = [&](int added_in) {
    detail::visit_fields(options, [&](auto& field, const detail::FieldInfo& info) {
      if (info.snapshot_version != added_in) return;
      // Before version 3, this field could not be unset.
      if constexpr (std::same_as<decltype(field), std::optional<float>&>) {
        if (version < 3 && &field == &options.noise_correlation) return archive(field.emplace());
      }
      archive(field);
    });
  };
  archive(backend);
  transfer_options(1);
  archive(state.states, state.draw, state.mean, state.plan_age, state.failures);
  auto& past = state.history;
  archive(past.started, past.time, past.window, past.earlier, past.latest, past.overridden, past.newest,
          past.sent_times, past.sent_commands);
  if (version < 2) return;
  transfer_options(2);
  archive(state.temperature, state.rate, state.candidates, state.nominal);
  if (version < 3) return;
  transfer_options(3);
  archive(past.last_valid_interval, past.missed_time);
  archive(state.policy.states, state.policy.controls, state.policy.gains, state.policy.scales);
  auto& disturbance = state.disturbance;
  archive(disturbance.has_last_state, disturbance.last_state, disturbance.estimate, disturbance.drift,
          disturbance.mean_innovation, disturbance.last_innovation, disturbance.earlier_innovation);
}

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
concept List = requires(T list) { list.resize(0); };

std::uint64_t hash(std::string_view bytes) {
  std::uint64_t value = 0xCBF29CE484222325U;
  for (const char byte : bytes) value = (value ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
  return value;
}

class Writer {
 public:
  template <class... Fields>
  void operator()(const Fields&... fields) {
    (put(fields), ...);
  }

  std::string bytes;

 private:
  template <Number T>
  void put(T value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <List T>
  void put(const T& list) {
    put(static_cast<std::uint32_t>(list.size()));
    for (const auto& element : list) put(element);
  }
};

class Reader {
 public:
  template <class... Fields>
  void operator()(Fields&... fields) {
    (take(fields), ...);
  }

  std::string_view rest;

 private:
  static constexpr const char* kCutShort = "the file is cut short (truncated)";

  template <Number T>
  void take(T& value) {
    require(rest.size() >= sizeof value, kCutShort);
    std::memcpy(&value, rest.data(), sizeof value);
    rest.remove_prefix(sizeof value);
  }
  void take(bool& value) {
    std::uint8_t byte = 0;
    take(byte);
    value = byte != 0;
  }
  template <class T>
  void take(std::optional<T>& value) {
    bool present = false;
    take(present);
    if (present) take(value.emplace());
  }
  template <List T>
  void take(T& list) {
    std::uint32_t count = 0;
    take(count);
    require(count <= rest.size() / std::min(sizeof(list[0]), sizeof count), kCutShort);
    list.resize(count);
    for (auto& element : list) take(element);
  }
};

}  // namespace

Snapshot detail::parse_snapshot(std::string_view bytes) {
  require(kMagic.starts_with(bytes.substr(0, kMagic.size())), "it is not a snapshot of an mppi controller");
  Reader reader{bytes.substr(std::min(bytes.size(), kMagic.size()))};
  std::uint32_t version = 0;
  std::uint64_t length = 0;
  std::uint64_t expected_hash = 0;
  reader(version, length);
  require(version >= 1 && version <= kVersion, "it has format version ", version,
          ", and this library reads up to version ", kVersion);
  require(length <= reader.rest.size(), "the file is cut short (truncated): it holds ", reader.rest.size(),
          " of ", length, " bytes");
  Reader tail{reader.rest.substr(length)};
  tail(expected_hash);
  require(tail.rest.empty() && hash(bytes.substr(0, bytes.size() - sizeof expected_hash)) == expected_hash,
          "the file is damaged: its checksum does not match");

  std::string backend;
  Options options;
  detail::Progress progress;
  transfer(reader, version, backend, options, progress);
  if (version < 3) options.refinement_iterations = 0;  // which also keeps the noise that they were taken with
  if (version < 3 && progress.history.started) {
    progress.history.last_valid_interval = std::min(progress.history.window, options.dt);
  }
  return {std::move(options), std::move(backend), std::move(progress)};
}

Snapshot Snapshot::load(const std::filesystem::path& file) {
  try {
    return detail::parse_snapshot(detail::read_file(file, kMaxFileBytes));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(detail::concat("snapshot ", file, ": ", error.what()));
  }
}

std::string detail::serialize_snapshot(const Snapshot& snapshot) {
  Writer fields;
  transfer(fields, kVersion, snapshot.backend, snapshot.options, snapshot.progress());
  Writer whole{std::string(kMagic)};
  whole(kVersion, std::uint64_t{fields.bytes.size()});
  whole.bytes += fields.bytes;
  whole(hash(whole.bytes));
  return whole.bytes;
}

void Snapshot::save(const std::filesystem::path& file) const {
  detail::write_file(file, detail::serialize_snapshot(*this));
}

}  // namespace mppi
