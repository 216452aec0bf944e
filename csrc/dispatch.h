#pragma once

#include <vector>

#include "kernels.h"

namespace edgesport {

// The variants that this processor can run, slowest first.
std::vector<Kernels> supported_variants();

}  // namespace edgesport
