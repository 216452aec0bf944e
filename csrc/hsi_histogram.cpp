// Joint counts of hue, saturation and intensity, each rounded to its nearest level.
#include "kernels.h"

namespace edgesport::VARIANT {
namespace {

int rounded_ratio(int numerator, int denominator) {
  return (2 * numerator + denominator) / (2 * denominator);
}

int hue_level(int blue, int green, int red) {
  constexpr double kTurn = 6.283185307179586, kRoot3 = 1.7320508075688772;
  const double turns = __builtin_atan2(kRoot3 * (green - blue), 2 * red - green - blue) / kTurn;
  return static_cast<int>((turns + 1) * kHueLevels + 0.5) % kHueLevels;
}

}  // namespace

void hsi_histogram(Image bgr, int64_t* counts) {
  for (Index y = 0; y < bgr.height; ++y)
    for (Index x = 0; x < bgr.width; ++x) {
      const uint8_t* pixel = row(bgr, y) + 3 * x;
      const int blue = pixel[0], green = pixel[1], red = pixel[2], sum = blue + green + red;
      const int excess = sum - 3 * min(blue, min(green, red));
      const int saturation = rounded_ratio(excess * (kSaturationLevels - 1), max(sum, 1));
      const int intensity = rounded_ratio(sum * (kIntensityLevels - 1), 3 * UINT8_MAX);
      const int hue = hue_level(blue, green, red);
      ++counts[(hue * kSaturationLevels + saturation) * kIntensityLevels + intensity];
    }
}

}  // namespace edgesport::VARIANT
