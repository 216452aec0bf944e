// Local binary patterns of the 3x3 neighbourhood (Ojala, Pietikainen and Harwood, 1996).
#include "patterns.h"
#include "tally.h"

namespace edgesport::VARIANT {

void lbp_histogram(Image grey, int64_t* counts) {
  Tally<kPatternCodes, 4> tally;
  alignas(64) uint8_t codes[kBandColumns];
  for (Index y = 1; y < grey.height - 1; ++y)
    for (Index left = 1; left < grey.width - 1; left += kBandColumns) {
      const Index width = min(kBandColumns, grey.width - 1 - left);
      const uint8_t* centre = row(grey, y) + left;
      for (Index x = 0; x < width; ++x, ++centre)
        codes[x] = neighbour_code(centre - grey.stride, centre, centre + grey.stride,
                                  [&](uint8_t neighbour) { return neighbour >= *centre; });
      tally.add(width, codes);
    }
  tally.add_to(counts);
}

}  // namespace edgesport::VARIANT
