#include "cli/animation.hpp"

#include <cgif.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace mppi::cli {
namespace {

constexpr std::uint8_t kNotYet = 255;

void expect(bool encoded) {
  if (!encoded) throw std::runtime_error("the animation could not be encoded");
}

}  // namespace

Animation::Animation(int width, int height, std::vector<Colour> palette)
    : palette_(std::move(palette)), nearest_(1U << 18U, kNotYet), gif_(nullptr, cgif_close) {
  CGIF_Config config{};
  config.pGlobalPalette = palette_.front().data();
  config.numGlobalPaletteEntries = static_cast<std::uint16_t>(palette_.size());
  config.attrFlags = CGIF_ATTR_IS_ANIMATED;
  config.width = static_cast<std::uint16_t>(width);
  config.height = static_cast<std::uint16_t>(height);
  config.pContext = &bytes_;
  config.pWriteFn = [](void* to, const std::uint8_t* bytes, std::size_t size) {
    static_cast<std::string*>(to)->append(bytes, bytes + size);
    return 0;
  };
  gif_.reset(cgif_newgif(&config));
  expect(gif_ != nullptr);
}

void Animation::add(const Canvas& frame, double seconds) {
  std::vector<std::uint8_t> indices(frame.pixels().size());
  std::transform(frame.pixels().begin(), frame.pixels().end(), indices.begin(),
                 [&](Colour colour) { return index_of(colour); });
  CGIF_FrameConfig config{};
  config.pImageData = indices.data();
  config.genFlags = CGIF_FRAME_GEN_USE_TRANSPARENCY | CGIF_FRAME_GEN_USE_DIFF_WINDOW;
  config.delay = static_cast<std::uint16_t>(std::lround(100 * seconds));
  expect(cgif_addframe(gif_.get(), &config) == CGIF_OK);
}

std::string Animation::finish() && {
  expect(cgif_close(gif_.release()) == CGIF_OK);
  return std::move(bytes_);
}

std::uint8_t Animation::index_of(Colour colour) {
  std::uint8_t& index = nearest_[(colour[0] / 4 * 64 + colour[1] / 4) * 64 + colour[2] / 4];
  if (index != kNotYet) return index;
  const auto apart = [&](Colour other) {
    return std::hypot(other[0] - colour[0], other[1] - colour[1], other[2] - colour[2]);
  };
  const auto nearest =
      std::ranges::min_element(palette_, [&](Colour a, Colour b) { return apart(a) < apart(b); });
  return index = static_cast<std::uint8_t>(nearest - palette_.begin());
}

}  // namespace mppi::cli
