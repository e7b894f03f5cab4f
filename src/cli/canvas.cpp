#include "cli/canvas.hpp"

#include <stb_easy_font.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace mppi::cli {

Colour mix(Colour from, Colour to, double share) {
  for (std::size_t i = 0; i < from.size(); ++i)
    from[i] = static_cast<std::uint8_t>(std::lround(from[i] + share * (to[i] - from[i])));
  return from;
}

Canvas::Canvas(int width, int height)
    : width_(width), height_(height), pixels_(static_cast<std::size_t>(width) * height, kPaper) {}

void Canvas::paint(int x, int y, Colour colour, double opacity) {
  if (x < 0 || x >= width_ || y < 0 || y >= height_) return;
  Colour& pixel = pixels_[static_cast<std::size_t>(y) * width_ + x];
  pixel = mix(pixel, colour, opacity);
}

void Canvas::fill(Dot top_left, Dot bottom_right, Colour colour) {
  for (auto y = static_cast<int>(top_left.y); y < bottom_right.y; ++y) {
    for (auto x = static_cast<int>(top_left.x); x < bottom_right.x; ++x) paint(x, y, colour);
  }
}

void Canvas::copy_rows(const Canvas& from, int top) {
  const std::ptrdiff_t first = std::ptrdiff_t{top} * width_;
  std::copy(from.pixels_.begin() + first, from.pixels_.end(), pixels_.begin() + first);
}

void Canvas::text(Dot at, std::string words, double align) {
  constexpr double kScale = 2;
  constexpr std::size_t kMostStrokes = 16;  // of a letter
  struct Corner {
    float x, y, unused[2];
  };
  std::vector<std::array<Corner, 4>> strokes(kMostStrokes * words.size());
  strokes.resize(stb_easy_font_print(0, 0, words.data(), nullptr, strokes.data(),
                                     static_cast<int>(strokes.size() * sizeof strokes[0])));
  const Dot origin{std::round(at.x - align * kScale * stb_easy_font_width(words.data())),
                   std::round(at.y - 4 * kScale)};
  const auto place = [&](const Corner& corner) {
    return Dot{origin.x + kScale * corner.x, origin.y + kScale * corner.y};
  };
  for (const auto& stroke : strokes) fill(place(stroke[0]), place(stroke[2]), kInk);
}

void Canvas::line(Dot from, Dot to, double thickness, Colour colour, double opacity) {
  if (!std::isfinite(from.x + from.y + to.x + to.y)) return;
  const double reach = thickness / 2 + 0.5;
  const auto pixel = [](double at, int size) { return static_cast<int>(std::clamp(at, 0.0, size - 1.0)); };
  const Dot along{to.x - from.x, to.y - from.y};
  const double length_squared = std::max(along.x * along.x + along.y * along.y, 1e-12);
  for (int y = pixel(std::min(from.y, to.y) - reach, height_);
       y <= pixel(std::max(from.y, to.y) + reach, height_); ++y) {
    for (int x = pixel(std::min(from.x, to.x) - reach, width_);
         x <= pixel(std::max(from.x, to.x) + reach, width_); ++x) {
      const Dot offset{x + 0.5 - from.x, y + 0.5 - from.y};
      const double share = std::clamp((offset.x * along.x + offset.y * along.y) / length_squared, 0.0, 1.0);
      const double cover = reach - std::hypot(offset.x - share * along.x, offset.y - share * along.y);
      if (cover > 0) paint(x, y, colour, opacity * std::min(cover, 1.0));
    }
  }
}

void Canvas::polyline(const std::vector<Dot>& dots, double thickness, Colour colour, double opacity) {
  for (std::size_t i = 1; i < dots.size(); ++i) line(dots[i - 1], dots[i], thickness, colour, opacity);
}

std::string Canvas::to_png() const {
  std::string png;
  const auto append = [](void* to, void* bytes, int size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(bytes), size);
  };
  if (stbi_write_png_to_func(append, &png, width_, height_, 3, pixels_.data(), 0) == 0) {
    throw std::runtime_error("the picture could not be encoded");
  }
  return png;
}

}  // namespace mppi::cli
