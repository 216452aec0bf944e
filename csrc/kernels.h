// The kernels' signatures, and the table through which one variant of them is reached.
//
// Kernel files are compiled once per instruction set. They must use no inline function or template
// from outside their variant's namespace (so nothing from std::), or the linker could hand one
// variant's copy to a processor that cannot run it.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace edgesport {

using Index = ptrdiff_t;

// Rows are packed and lie `stride` bytes apart. The stride may be zero or negative.
struct Image {
  const uint8_t* data;
  Index height, width, channels, stride;
};

// A ball in the HSI cylinder. Hue is in radians; the rest run from 0 to 1.
struct ColourRange {
  float hue, saturation, intensity, tolerance;
};

// One entry a block, row by row; `vectors` has two.
struct MotionField {
  float *vectors, *error, *still_error, *contrast;
};

// `right` and `bottom` lie just outside. `parent` is the kernel's own.
struct Component {
  int32_t parent, area, left, top, right, bottom;
};

// Pictures hold no more than this, so that counts and coordinates fit 32 bits.
constexpr Index kMaxPixels = 1 << 30;
constexpr int kMaxShrinkFactor = 64;
constexpr int kBlockSize = 8;
constexpr int kMaxSearchRadius = 12;
constexpr int kColourBins = 512;
constexpr int kHueLevels = 64, kSaturationLevels = 32, kIntensityLevels = 32;
constexpr int kPatternCodes = 256, kTetraPatterns = 13;
constexpr int kScratchRows = 4, kScratchMargin = 4;

// Histograms add to `counts`, which the caller zeroes. find_components needs a component for each
// 2x2 pixels, and kScratchRows rows of scratch that are kScratchMargin wider than the mask.
#define EDGESPORT_KERNELS(KERNEL)                                                          \
  KERNEL(void, shrink, (Image plane, int factor_x, int factor_y, uint8_t* out))            \
  KERNEL(void, block_motion, (Image previous, Image current, int radius, MotionField out)) \
  KERNEL(int64_t, sum_differences, (Image a, Image b))                                     \
  KERNEL(void, colour_histogram, (Image bgr, int64_t* counts))                             \
  KERNEL(void, hsi_histogram, (Image bgr, int64_t* counts))                                \
  KERNEL(void, lbp_histogram, (Image grey, int64_t* counts))                               \
  KERNEL(void, ltrp_histogram, (Image grey, int64_t* counts))                              \
  KERNEL(Index, find_components, (Image mask, int32_t* scratch, Component* components))    \
  KERNEL(void, mask_colour, (Image bgr, ColourRange range, uint8_t* mask))                 \
  KERNEL(int64_t, count_colour, (Image bgr, ColourRange range))

struct Kernels {
  const char* name;
#define EDGESPORT_MEMBER(Result, kernel, parameters) Result(*kernel) parameters;
  EDGESPORT_KERNELS(EDGESPORT_MEMBER)
};

#ifdef VARIANT
namespace VARIANT {
#define EDGESPORT_DECLARE(Result, kernel, parameters) Result kernel parameters;
EDGESPORT_KERNELS(EDGESPORT_DECLARE)

inline const uint8_t* row(const Image& image, Index y) { return image.data + y * image.stride; }

template <class T>
T min(T a, T b) {
  return a < b ? a : b;
}

template <class T>
T max(T a, T b) {
  return a > b ? a : b;
}
}  // namespace VARIANT
#endif

}  // namespace edgesport
