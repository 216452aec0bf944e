// Counts of BGR colours, at eight levels a channel.
#include "simd.h"
#include "tally.h"

namespace edgesport::VARIANT {

void colour_histogram(Image bgr, int64_t* counts) {
  Tally<kColourBins, 4> tally;
  for (Index y = 0; y < bgr.height; ++y)
    for_each_pixels(row(bgr, y), bgr.width, [&](Pixels pixels, Index, int count) {
      tally.add(count, (pixels.blue >> 5 << 6) | (pixels.green >> 5 << 3) | (pixels.red >> 5));
    });
  tally.add_to(counts);
}

}  // namespace edgesport::VARIANT
