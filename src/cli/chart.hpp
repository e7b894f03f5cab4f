#pragma once

#include <string>
#include <vector>

#include "cli/canvas.hpp"

namespace mppi::cli {

/// The largest of 1, 2 or 5 times a power of ten that is at most `most`.
double round_step(double most);

/// One curve, with its title and scales, in a strip as wide as the canvas.
class Chart {
 public:
  static constexpr int kHeight = 150;

  /// `values` rise in x from 0. `top` is the strip's first row of pixels.
  Chart(std::string title, std::vector<Dot> values, int width, int top);

  void draw(Canvas& canvas, Colour colour) const;

  /// Where one of the values is drawn.
  Dot place_of(std::size_t index) const { return to_pixels(values_[index]); }

 private:
  struct Axis {
    double low = 0;
    double high = 0;
    double step = 1;

    std::vector<double> ticks() const;
  };

  Dot to_pixels(Dot value) const;

  std::string title_;
  std::vector<Dot> values_;
  Dot top_left_;
  Dot bottom_right_;
  Axis across_;
  Axis up_;
};

}  // namespace mppi::cli
