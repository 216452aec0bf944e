// What the local pattern kernels share: an 8-bit code for each pixel's neighbours.
#pragma once

#include "kernels.h"

namespace edgesport::VARIANT {

// Pictures are taken in upright bands of this many columns, so that buffers have a fixed size.
constexpr Index kBandColumns = 2048;

// Bit i says whether test() holds for the neighbour 45 i degrees anticlockwise from the right.
// The code has the neighbours' type, which keeps the vectorised loop to one lane width.
template <class T, class Test>
[[gnu::always_inline]] inline T neighbour_code(const T* above, const T* level, const T* below,
                                               Test test) {
  const auto bit = [&](T neighbour, T value) -> T { return test(neighbour) ? value : 0; };
  return bit(level[1], 1) | bit(above[1], 2) | bit(above[0], 4) | bit(above[-1], 8) |
         bit(level[-1], 16) | bit(below[-1], 32) | bit(below[0], 64) | bit(below[1], 128);
}

}  // namespace edgesport::VARIANT
