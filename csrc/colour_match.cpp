// Pixels near a colour by the cylindrical HSI distance (Ekin, Tekalp and Mehrotra, 2003).
//
// With the colour's H0, S0, I0 and tolerance T, a pixel matches when
//   (I - I0)^2 + S^2 + S0^2 - T^2 < 2 S S0 cos(H - H0).
// H is the angle of the vector (R - B) at 60 degrees + (G - R) at 120 degrees, whose length is the
// chroma. So chroma * cos(H - H0) is linear in the channels, and no angle need be found.
#include "simd.h"

namespace edgesport::VARIANT {
namespace {

Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }

class Matcher {
 public:
  explicit Matcher(ColourRange range)
      : intensity_(range.intensity),
        offset_(range.saturation * range.saturation - range.tolerance * range.tolerance),
        along_u_(2 * range.saturation * __builtin_cosf(range.hue - kSixthTurn)),
        along_v_(2 * range.saturation * __builtin_cosf(range.hue - 2 * kSixthTurn)) {}

  // All bits are set in the lanes that match.
  Ints operator()(Pixels pixels) const {
    const auto [blue, green, red] = pixels;
    const Floats sum = to_floats(blue + green + red), least = to_floats(min(blue, min(green, red)));
    // Black has no sum and greys have no chroma; the floors leave them a saturation of 0.
    const Floats saturation = (sum - 3 * least) / (sum + kFloor);
    const Floats u = to_floats(red - blue) + kFloor, v = to_floats(green - red);
    const Floats chroma = square_root(u * (u + v) + v * v);
    const Floats lighter = sum * (1.0f / (3 * UINT8_MAX)) - intensity_;
    return (saturation * saturation + (lighter * lighter + offset_)) * chroma <
           saturation * (u * along_u_ + v * along_v_);
  }

 private:
  static constexpr float kFloor = 1e-6f, kSixthTurn = 1.04719755f;
  float intensity_, offset_, along_u_, along_v_;
};

}  // namespace

void mask_colour(Image bgr, ColourRange range, uint8_t* mask) {
  using Flags = uint8_t __attribute__((vector_size(kLanes)));
  const Matcher matches(range);
  for (Index y = 0; y < bgr.height; ++y, mask += bgr.width)
    for_each_pixels(row(bgr, y), bgr.width, [&](Pixels pixels, Index x, int count) {
      const Flags flags = __builtin_convertvector(matches(pixels) & 1, Flags);
      memcpy(mask + x, &flags, count);
    });
}

int64_t count_colour(Image bgr, ColourRange range) {
  const Matcher matches(range);
  int64_t total = 0;
  for (Index y = 0; y < bgr.height; ++y) {
    Ints counts{};
    for_each_pixels(row(bgr, y), bgr.width, [&](Pixels pixels, Index, int count) {
      counts = matches(pixels) & (lane_numbers() < count) ? counts + 1 : counts;
    });
    for (int lane = 0; lane < kLanes; ++lane) total += counts[lane];
  }
  return total;
}

}  // namespace edgesport::VARIANT
