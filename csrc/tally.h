// Fast counting for the histogram kernels.
#pragma once

#include "kernels.h"

namespace edgesport::VARIANT {

// Neighbouring pixels often share a bin; copies of it keep them from waiting on each other.
template <int kBins, int kCopies>
class Tally {
 public:
  // Counts the first `length` entries of each list of bins.
  template <class... Lists>
  void add(Index length, const Lists&... lists) {
    Index x = 0;
    for (; x + kCopies <= length; x += kCopies)
      for (int copy = 0; copy < kCopies; ++copy) (++copies_[copy][lists[x + copy]], ...);
    for (; x < length; ++x) (++copies_[0][lists[x]], ...);
  }

  void add_to(int64_t* counts) const {
    for (const auto& copy : copies_)
      for (int bin = 0; bin < kBins; ++bin) counts[bin] += copy[bin];
  }

 private:
  uint32_t copies_[kCopies][kBins] = {};
};

}  // namespace edgesport::VARIANT
