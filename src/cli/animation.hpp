#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/canvas.hpp"

struct st_gif;

namespace mppi::cli {

/// A GIF that plays in a loop. Each pixel takes the nearest colour of the palette, which has up to 255.
class Animation {
 public:
  Animation(int width, int height, std::vector<Colour> palette);
  Animation(const Animation&) = delete;
  Animation& operator=(const Animation&) = delete;

  void add(const Canvas& frame, double seconds);

  std::string finish() &&;

 private:
  std::uint8_t index_of(Colour colour);

  std::vector<Colour> palette_;
  std::vector<std::uint8_t> nearest_;  // for each colour at 6 bits a channel, once it has been needed
  std::string bytes_;
  std::unique_ptr<st_gif, int (*)(st_gif*)> gif_;
};

}  // namespace mppi::cli
