// One variant's table of kernels.
#include "kernels.h"

#define QUOTE(text) #text
#define NAME_OF(macro) QUOTE(macro)
#define ENTRY(Result, kernel, parameters) kernel,

namespace edgesport::VARIANT {

extern const Kernels kKernels = {NAME_OF(VARIANT), EDGESPORT_KERNELS(ENTRY)};

}  // namespace edgesport::VARIANT
