// The sum of absolute differences between two pictures.
#include "kernels.h"

namespace edgesport::VARIANT {

int64_t sum_differences(Image a, Image b) {
  // Compilers vectorise only a 32-bit sum, which this many bytes cannot overflow.
  constexpr Index kChunkBytes = INT32_MAX / 256;
  const Index bytes = a.width * a.channels;
  int64_t total = 0;
  for (Index y = 0; y < a.height; ++y) {
    const uint8_t *row_a = row(a, y), *row_b = row(b, y);
    for (Index start = 0; start < bytes; start += kChunkBytes) {
      const Index end = min(start + kChunkBytes, bytes);
      int32_t sum = 0;
      for (Index x = start; x < end; ++x) sum += __builtin_abs(row_a[x] - row_b[x]);
      total += sum;
    }
  }
  return total;
}

}  // namespace edgesport::VARIANT
