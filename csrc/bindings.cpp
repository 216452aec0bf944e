// The Python module. edgesport.kernels explains bad arguments; the checks here only keep memory
// safe.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "dispatch.h"

namespace py = pybind11;

namespace edgesport {
namespace {

using ByteArray = py::array_t<uint8_t, 0>;
using Shape = std::vector<Index>;

void require(bool condition) {
  if (!condition) throw py::value_error("bad argument to a native kernel; use edgesport.kernels");
}

// Strides of axes of length 1 mean nothing, and NumPy sets them freely.
Image view(const ByteArray& array, Index channels) {
  require(channels == 1 ? array.ndim() == 2 : array.ndim() == 3 && array.shape(2) == channels);
  require(array.size() > 0 && (array.shape(1) == 1 || array.strides(1) == channels));
  require(array.size() / channels <= kMaxPixels);
  require(channels == 1 || array.strides(2) == 1);
  return {array.data(), array.shape(0), array.shape(1), channels, array.strides(0)};
}

void require_same_size(const Image& a, const Image& b) {
  require(a.height == b.height && a.width == b.width);
}

template <class Kernel, class... Arguments>
auto without_gil(Kernel kernel, Arguments... arguments) {
  const py::gil_scoped_release release;
  return kernel(arguments...);
}

template <auto kKernel, Index kChannels, Index... kShape>
py::array histogram(const Kernels& kernels, const ByteArray& image) {
  py::array_t<int64_t> counts(Shape{kShape...});
  std::fill_n(counts.mutable_data(), counts.size(), 0);
  without_gil(kernels.*kKernel, view(image, kChannels), counts.mutable_data());
  return counts;
}

py::array shrink(const Kernels& kernels, const ByteArray& plane, int factor_x, int factor_y) {
  const Image image = view(plane, 1);
  require(std::min(factor_x, factor_y) >= 1 && std::max(factor_x, factor_y) <= kMaxShrinkFactor);
  ByteArray out(Shape{image.height / factor_y, image.width / factor_x});
  without_gil(kernels.shrink, image, factor_x, factor_y, out.mutable_data());
  return out;
}

py::tuple block_motion(const Kernels& kernels, const ByteArray& previous, const ByteArray& current,
                       int radius) {
  const Image from = view(previous, 1), to = view(current, 1);
  require_same_size(from, to);
  require(radius >= 0 && radius <= kMaxSearchRadius);
  const Shape grid{from.height / kBlockSize, from.width / kBlockSize};
  py::array_t<float> vectors(Shape{grid[0], grid[1], 2}), error(grid), still(grid), contrast(grid);
  without_gil(kernels.block_motion, from, to, radius,
              MotionField{vectors.mutable_data(), error.mutable_data(), still.mutable_data(),
                          contrast.mutable_data()});
  return py::make_tuple(vectors, error, still, contrast);
}

int64_t sum_differences(const Kernels& kernels, const ByteArray& a, const ByteArray& b) {
  const Index channels = a.ndim() == 3 ? 3 : 1;
  const Image first = view(a, channels), second = view(b, channels);
  require_same_size(first, second);
  return without_gil(kernels.sum_differences, first, second);
}

py::array mask_colour(const Kernels& kernels, const ByteArray& bgr, ColourRange range) {
  const Image image = view(bgr, 3);
  py::array_t<bool> mask(Shape{image.height, image.width});
  without_gil(kernels.mask_colour, image, range, reinterpret_cast<uint8_t*>(mask.mutable_data()));
  return mask;
}

int64_t count_colour(const Kernels& kernels, const ByteArray& bgr, ColourRange range) {
  return without_gil(kernels.count_colour, view(bgr, 3), range);
}

py::tuple components(const Kernels& kernels, const ByteArray& mask) {
  const Image image = view(mask, 1);
  std::vector<int32_t> scratch(kScratchRows * (image.width + kScratchMargin));
  // Left uninitialised: this is room for the worst case, and most of it is never touched.
  const std::unique_ptr<Component[]> found(
      new Component[(image.height + 1) / 2 * ((image.width + 1) / 2)]);
  const Index count = without_gil(kernels.find_components, image, scratch.data(), found.get());
  py::array_t<int32_t> areas(Shape{count}), boxes(Shape{count, 4});
  int32_t *area = areas.mutable_data(), *box = boxes.mutable_data();
  std::for_each_n(found.get(), count, [&](const Component& c) {
    *area++ = c.area;
    for (const int32_t value : {c.left, c.top, c.right - c.left, c.bottom - c.top}) *box++ = value;
  });
  return py::make_tuple(areas, boxes);
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  module.attr("BLOCK_SIZE") = kBlockSize;
  module.attr("MAX_PIXELS") = kMaxPixels;
  module.attr("MAX_SEARCH_RADIUS") = kMaxSearchRadius;
  module.attr("MAX_SHRINK_FACTOR") = kMaxShrinkFactor;

  py::class_<ColourRange>(module, "ColourRange").def(py::init<float, float, float, float>());

  py::class_<Kernels>(module, "Kernels")
      .def_readonly("name", &Kernels::name)
      .def("shrink", shrink)
      .def("block_motion", block_motion)
      .def("sum_differences", sum_differences)
      .def("colour_histogram", histogram<&Kernels::colour_histogram, 3, kColourBins>)
      .def("hsi_histogram",
           histogram<&Kernels::hsi_histogram, 3, kHueLevels, kSaturationLevels, kIntensityLevels>)
      .def("lbp_histogram", histogram<&Kernels::lbp_histogram, 1, kPatternCodes>)
      .def("ltrp_histogram", histogram<&Kernels::ltrp_histogram, 1, kTetraPatterns, kPatternCodes>)
      .def("components", components)
      .def("mask_colour", mask_colour)
      .def("count_colour", count_colour);

  py::list variants;
  for (const Kernels& kernels : supported_variants()) variants.append(kernels);
  module.attr("VARIANTS") = py::tuple(variants);
}

}  // namespace edgesport
