// Pixels near a colour by the cylindrical HSI distance (Ekin, Tekalp and Mehrotra, 2003).
//
// With the colour's H0, S0, I0 and tolerance T, a pixel matches when
//   (I - I0)^2 + S^2 + S0^2 - 2 S S0 cos(H - H0) < T^2.
// Here S = excess / sum, and H is the angle of (u, sqrt(3) v), whose length is the chroma. So
//   chroma * (sum^2 ((I - I0)^2 + S0^2 - T^2) + excess^2) < excess * sum * 2 S0 (u, sqrt(3) v).H0,
// and squaring both sides, signs kept, leaves no division, root or angle.
#include "simd.h"

namespace edgesport::VARIANT {
namespace {

Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }

Floats signed_square(Floats values) { return values * Floats(Ints(values) & INT32_MAX); }

class Matcher {
 public:
  explicit Matcher(ColourRange range)
      : intensity_(range.intensity),
        offset_(range.saturation * range.saturation - range.tolerance * range.tolerance),
        along_u_(2 * range.saturation * __builtin_cosf(range.hue)),
        along_v_(2 * range.saturation * __builtin_sinf(range.hue) * __builtin_sqrtf(3)) {}

  // All bits are set in the lanes that match.
  Ints operator()(Pixels pixels) const {
    const auto [blue, green, red] = pixels;
    const Ints total = blue + green + red, least = min3(blue, green, red);
    const Floats excess = to_floats(total - 3 * least);
    // Black has no sum and greys have no chroma; the floors leave them a saturation of 0.
    const Floats sum = to_floats(total) + kFloor;
    const Floats u = to_floats(3 * red - total) + kFloor, v = to_floats(green - blue);
    const Floats lighter = sum * (1.0f / (3 * UINT8_MAX)) - intensity_;
    const Floats left = sum * sum * (lighter * lighter + offset_) + excess * excess;
    const Floats right = excess * sum * (u * along_u_ + v * along_v_);
    return signed_square(left) * (u * u + 3 * v * v) < signed_square(right);
  }

 private:
  static Ints min3(Ints a, Ints b, Ints c) {
    const Ints less = a < b ? a : b;
    return less < c ? less : c;
  }

  static constexpr float kFloor = 1e-4f;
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
      counts -= matches(pixels) & (lane_numbers() < count);
    });
    for (int lane = 0; lane < kLanes; ++lane) total += counts[lane];
  }
  return total;
}

}  // namespace edgesport::VARIANT
