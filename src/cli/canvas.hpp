#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace mppi::cli {

using Colour = std::array<std::uint8_t, 3>;

inline constexpr Colour kPaper = {252, 252, 250};
inline constexpr Colour kInk = {40, 44, 52};

/// `share` of the way from one to the other.
Colour mix(Colour from, Colour to, double share);

struct Dot {
  double x = 0;
  double y = 0;
};

/// A picture to draw smooth lines on. Coordinates are pixels from the top left; what falls outside is left
/// out.
class Canvas {
 public:
  Canvas(int width, int height);

  int width() const { return width_; }
  int height() const { return height_; }
  const std::vector<Colour>& pixels() const { return pixels_; }

  void paint(int x, int y, Colour colour, double opacity = 1);
  void fill(Dot top_left, Dot bottom_right, Colour colour);

  /// Takes the rows from `top` down from a canvas of the same size.
  void copy_rows(const Canvas& from, int top);

  /// One line of printable ASCII, centred on `at.y`. `align` is the share of it that lies left of `at.x`.
  void text(Dot at, std::string words, double align);

  /// Has round ends, so a line of no length is a disc.
  void line(Dot from, Dot to, double thickness, Colour colour, double opacity = 1);
  void polyline(const std::vector<Dot>& dots, double thickness, Colour colour, double opacity = 1);

  std::string to_png() const;

 private:
  int width_;
  int height_;
  std::vector<Colour> pixels_;
};

}  // namespace mppi::cli
