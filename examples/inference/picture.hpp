// Just enough drawing for the examples: heat maps and curves, saved as PNG.
#pragma once

#include <stb_image_write.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

using Colour = std::array<std::uint8_t, 3>;
inline constexpr Colour kWhite = {255, 255, 255};
inline constexpr Colour kGrey = {200, 200, 200};
inline constexpr Colour kBlack = {0, 0, 0};
inline constexpr Colour kBlue = {30, 100, 200};
inline constexpr Colour kOrange = {230, 110, 20};

/// From dark blue at 0 to yellow at 1.
inline Colour heat(double level) {
  const double t = std::clamp(level, 0.0, 1.0);
  const auto mix = [](double from, double to, double share) {
    return static_cast<std::uint8_t>(std::lerp(from, to, share));
  };
  return {mix(25, 255, t * t), mix(25, 230, t), mix(130, 60, t * t)};
}

/// The origin is at the top left. Whatever falls outside is left out.
class Picture {
 public:
  Picture(int width, int height)
      : width_(width), height_(height), pixels_(static_cast<std::size_t>(width) * height, kWhite) {}

  void square(int left, int top, int side, Colour colour) {
    for (int y = std::max(top, 0); y < std::min(top + side, height_); ++y) {
      for (int x = std::max(left, 0); x < std::min(left + side, width_); ++x)
        pixels_[y * width_ + x] = colour;
    }
  }

  /// Spreads two or more levels over the width, with 0 at the bottom and 1 at the top.
  void curve(const std::vector<double>& levels, Colour colour) {
    constexpr int kDots = 4000;
    for (int dot = 0; dot < kDots; ++dot) {
      const double along = static_cast<double>(dot * (levels.size() - 1)) / kDots;
      const auto i = static_cast<std::size_t>(along);
      const double level = std::lerp(levels[i], levels[i + 1], along - std::floor(along));
      square(dot * width_ / kDots, static_cast<int>((1.0 - std::clamp(level, 0.0, 1.0)) * (height_ - 2)), 2,
             colour);
    }
  }

  bool save(const char* path) const {
    return stbi_write_png(path, width_, height_, 3, pixels_.data(), 0) != 0;
  }

 private:
  int width_;
  int height_;
  std::vector<Colour> pixels_;
};
