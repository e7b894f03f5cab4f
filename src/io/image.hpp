#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace mppi::io {

/// Rows from the top down. Channels: grey; grey and alpha; red, green and blue; or those and alpha.
struct Image {
  int width = 0;
  int height = 0;
  int channels = 0;
  std::vector<std::uint8_t> values;
};

/// Throws std::invalid_argument with the cause.
Image read_image(const std::filesystem::path& file);

}  // namespace mppi::io
