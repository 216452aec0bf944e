// Rounded box means of a plane.
#include "simd.h"

namespace edgesport::VARIANT {
namespace {

constexpr Index kChunkColumns = 2048;

// out[x] = in[x] + in[x + step] + ..., `terms` of them.
template <class In, class Sum>
void add_shifted(const In* __restrict in, Index step, int terms, Index width, Sum* __restrict out) {
  if (terms % 2)
    for (Index x = 0; x < width; ++x) out[x] = in[x];
  else
    for (Index x = 0; x < width; ++x) out[x] = in[x] + in[x + step];
  for (int term = 2 - terms % 2; term < terms; term += 2) {
    const In *a = in + term * step, *b = a + step;
    for (Index x = 0; x < width; ++x) out[x] += a[x] + b[x];
  }
}

// Summing a window at every column and keeping few is faster than summing with a stride.
template <class Sum>
void shrink_chunk(const uint8_t* in, Index stride, int factor_x, int factor_y, Index boxes,
                  uint8_t* __restrict out) {
  alignas(64) uint16_t columns[kChunkColumns + 2 * kMaxShrinkFactor];
  alignas(64) Sum windows[kChunkColumns], sums[kChunkColumns];
  const Index width = boxes * factor_x;
  add_shifted(in, stride, factor_y, width, columns);
  memset(columns + width, 0, kMaxShrinkFactor * sizeof *columns);
  add_shifted(columns, 1, factor_x, width, windows);
#pragma GCC unroll 8
  for (Index x = 0; x < boxes; ++x) sums[x] = windows[x * factor_x];

  // The extra half keeps the product clear of whole numbers, so truncation divides exactly.
  const int area = factor_x * factor_y;
  const float bias = area / 2 + 0.5f, scale = 1.0f / area;
  for (Index x = 0; x < boxes; ++x) out[x] = static_cast<int32_t>((sums[x] + bias) * scale);
}

}  // namespace

void shrink(Image plane, int factor_x, int factor_y, uint8_t* out) {
  const Index height = plane.height / factor_y, width = plane.width / factor_x;
  const Index chunk = kChunkColumns / factor_x;
  const bool narrow_sums = factor_x * factor_y * UINT8_MAX <= UINT16_MAX;
  const auto shrink_boxes = narrow_sums ? shrink_chunk<uint16_t> : shrink_chunk<int32_t>;
  for (Index y = 0; y < height; ++y)
    for (Index x = 0; x < width; x += chunk)
      shrink_boxes(row(plane, y * factor_y) + x * factor_x, plane.stride, factor_x, factor_y,
                   min(chunk, width - x), out + y * width + x);
}

}  // namespace edgesport::VARIANT
