// Counts of BGR colours, at eight levels a channel.
#include "simd.h"

namespace edgesport::VARIANT {

void colour_histogram(Image bgr, int64_t* counts) {
  // Neighbours often share a bin; separate tallies keep them from waiting on each other.
  constexpr int kTallies = 4;
  int64_t tallies[kColourBins][kTallies] = {};
  for (Index y = 0; y < bgr.height; ++y)
    for_each_pixels(row(bgr, y), bgr.width, [&](Pixels pixels, Index, int count) {
      const Ints bins = (pixels.blue >> 5 << 6) | (pixels.green >> 5 << 3) | (pixels.red >> 5);
      for (int lane = 0; lane < count; ++lane) ++tallies[bins[lane]][lane % kTallies];
    });
  for (int bin = 0; bin < kColourBins; ++bin)
    for (const int64_t tally : tallies[bin]) counts[bin] += tally;
}

}  // namespace edgesport::VARIANT
