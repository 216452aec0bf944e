// Second-order local tetra patterns (Murala, Maheshwari and Balasubramanian, 2012).
#include "patterns.h"
#include "tally.h"

namespace edgesport::VARIANT {
namespace {

constexpr int kTurns = 3;
constexpr int kDirectionBins = (kTetraPatterns - 1) * kPatternCodes;

// One row's derivatives towards the right and upwards: their quadrant, and their squared length.
struct Gradients {
  alignas(64) uint8_t direction[kBandColumns + 2];
  alignas(64) int32_t magnitude[kBandColumns + 2];
};

// Each pixel's bins among the patterns of direction and of magnitude.
struct Bins {
  alignas(64) uint16_t turned[kTurns][kBandColumns];
  alignas(64) int32_t stronger[kBandColumns];
};

void find_gradients(const uint8_t* __restrict pixels, Index stride, Index width,
                    Gradients& __restrict out) {
  for (Index x = 0; x < width; ++x) {
    const uint8_t centre = pixels[x], right = pixels[x + 1], up = pixels[x - stride];
    out.direction[x] = (right < centre ? 1 : 0) ^ (up < centre ? 3 : 0);
    const int16_t across = right - centre, upward = up - centre;
    out.magnitude[x] = uint16_t(across * across) + uint16_t(upward * upward);
  }
}

// Which neighbours' directions are one, two and three quadrants on from each pixel's own.
void code_directions(const uint8_t* above, const uint8_t* level, const uint8_t* below, Index width,
                     Bins& __restrict bins) {
  for (Index x = 0; x < width; ++x) {
    const auto odd_turn = [&](uint8_t other) { return uint8_t(other - level[x]) & 1; };
    const auto half_turn = [&](uint8_t other) { return uint8_t(other - level[x]) & 2; };
    const uint8_t ones = neighbour_code(above + x, level + x, below + x, odd_turn);
    const uint8_t twos = neighbour_code(above + x, level + x, below + x, half_turn);
    const uint16_t first = level[x] * kTurns * kPatternCodes;
    bins.turned[0][x] = first + uint8_t(ones & ~twos);
    bins.turned[1][x] = first + kPatternCodes + uint8_t(twos & ~ones);
    bins.turned[2][x] = first + 2 * kPatternCodes + uint8_t(ones & twos);
  }
}

void code_magnitudes(const int32_t* above, const int32_t* level, const int32_t* below, Index width,
                     Bins& __restrict bins) {
  for (Index x = 0; x < width; ++x)
    bins.stronger[x] =
        kDirectionBins + neighbour_code(above + x, level + x, below + x,
                                        [&](int32_t other) { return other >= level[x]; });
}

}  // namespace

void ltrp_histogram(Image grey, int64_t* counts) {
  Tally<kTetraPatterns * kPatternCodes, 2> tally;
  Gradients rows[3];
  Bins bins;
  // The top row and the right column have no gradient, and each pattern needs all its neighbours'.
  for (Index left = 0; left < grey.width - 3; left += kBandColumns) {
    const Index width = min(kBandColumns, grey.width - 3 - left);
    for (Index y = 1; y < grey.height; ++y) {
      find_gradients(row(grey, y) + left, grey.stride, width + 2, rows[y % 3]);
      if (y < 3) continue;
      const Gradients &above = rows[(y - 2) % 3], &level = rows[(y - 1) % 3], &below = rows[y % 3];
      code_directions(above.direction + 1, level.direction + 1, below.direction + 1, width, bins);
      code_magnitudes(above.magnitude + 1, level.magnitude + 1, below.magnitude + 1, width, bins);
      tally.add(width, bins.turned[0], bins.turned[1], bins.turned[2], bins.stronger);
    }
  }
  tally.add_to(counts);
}

}  // namespace edgesport::VARIANT
