// The few operations that compilers do not find in plain loops. No other file names an instruction.
#pragma once

#include <string.h>

#include "kernels.h"

#if defined(EDGESPORT_SCALAR)
#define VECTOR_BYTES 8
#elif defined(__x86_64__)
// GCC 12 warns about the deliberately undefined vectors in its own header.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#if defined(__AVX512BW__)
#define VECTOR_BYTES 64
#define X86(operation) _mm512_##operation
using X86Vector = __m512i;
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define X86(operation) _mm256_##operation
using X86Vector = __m256i;
#else
#define VECTOR_BYTES 16
#define X86(operation) _mm_##operation
using X86Vector = __m128i;
#endif
#else
#include <arm_neon.h>
#define VECTOR_BYTES 16
#define NEON
#endif

namespace edgesport::VARIANT {

constexpr int kVectorBytes = VECTOR_BYTES;
constexpr int kLanes = kVectorBytes / 4;

using Bytes = uint8_t __attribute__((vector_size(kVectorBytes)));
using Ints = int32_t __attribute__((vector_size(kVectorBytes)));
using Floats = float __attribute__((vector_size(kVectorBytes)));

template <class Vector>
Vector load(const void* source) {
  Vector vector;
  memcpy(&vector, source, sizeof vector);
  return vector;
}

inline Ints lane_numbers() {
  Ints numbers{};
  for (int lane = 0; lane < kLanes; ++lane) numbers[lane] = lane;
  return numbers;
}

// Sums of absolute differences of the 8x8 blocks that lie side by side in one vector's width.
// Block i's sum is in lane 2 i.
inline Ints block_differences(const uint8_t* a, const uint8_t* b, Index stride) {
#if defined(X86)
  Ints sums{};
  for (Index at = 0; at < kBlockSize * stride; at += stride)
    sums += Ints(X86(sad_epu8)(load<X86Vector>(a + at), load<X86Vector>(b + at)));
  return sums;
#elif defined(NEON)
  uint16x8_t sums{};
  for (Index at = 0; at < kBlockSize * stride; at += stride)
    sums = vpadalq_u8(sums, vabdq_u8(vld1q_u8(a + at), vld1q_u8(b + at)));
  return Ints(vpaddlq_u32(vpaddlq_u16(sums)));
#else
  int sum = 0;
  for (Index at = 0; at < kBlockSize * stride; at += stride)
    for (int x = 0; x < kBlockSize; ++x) sum += __builtin_abs(a[at + x] - b[at + x]);
  return Ints{sum};
#endif
}

inline Floats square_root(Floats values) {
#if defined(X86)
  return X86(sqrt_ps)(values);
#elif defined(NEON)
  return vsqrtq_f32(values);
#else
  return Floats{__builtin_sqrtf(values[0]), __builtin_sqrtf(values[1])};
#endif
}

// Bit i says whether byte i of a vector is not zero.
inline uint64_t nonzero_bits(const uint8_t* bytes) {
#if VECTOR_BYTES == 64
  return _mm512_cmpneq_epi8_mask(load<X86Vector>(bytes), X86Vector{});
#elif defined(X86)
  return static_cast<uint32_t>(X86(movemask_epi8)(X86Vector(load<Bytes>(bytes) != 0)));
#elif defined(NEON)
  const Bytes weights{1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  const auto bits = uint8x16_t(Bytes(load<Bytes>(bytes) != 0) & weights);
  return vaddv_u8(vget_low_u8(bits)) | vaddv_u8(vget_high_u8(bits)) << 8;
#else
  uint64_t bits = 0;
  for (int x = 0; x < kVectorBytes; ++x) bits |= (bytes[x] != 0) << x;
  return bits;
#endif
}

struct Pixels {
  Ints blue, green, red;
};

// Splits kLanes BGR pixels into channels. Reads a whole vector, which is more than they fill.
inline Pixels load_pixels(const uint8_t* bgr) {
#if defined(NEON) || VECTOR_BYTES > 16
  // Each lane picks one byte from among 16; an index with its top bit set gives zero.
  const Ints lanes = lane_numbers(), first = lanes % 4 * 3 + static_cast<int32_t>(0x80808000u);
#if defined(NEON)
  const auto channel = [&](int c) {
    return Ints(vqtbl1q_u8(vld1q_u8(bgr), uint8x16_t(first + c)));
  };
#else
  // Bytes move cheaply only within 16, so first give each 16 bytes their four pixels.
  const auto spread = X86Vector(__builtin_shuffle(load<Ints>(bgr), lanes - lanes / 4));
  const auto channel = [&](int c) { return Ints(X86(shuffle_epi8)(spread, X86Vector(first + c))); };
#endif
  return {channel(0), channel(1), channel(2)};
#else
  Ints words{};
  for (int lane = 0; lane < kLanes; ++lane) words[lane] = load<int32_t>(bgr + 3 * lane);
  return {words & 255, words >> 8 & 255, words >> 16 & 255};
#endif
}

// Calls visit(pixels, x, count) along a BGR row, never reading past its end. Only the first
// `count` lanes hold pixels.
template <class Visit>
void for_each_pixels(const uint8_t* bgr, Index width, Visit visit) {
  Index x = 0;
  for (; 3 * x + kVectorBytes <= 3 * width; x += kLanes) visit(load_pixels(bgr + 3 * x), x, kLanes);
  for (; x < width; x += kLanes) {
    const int count = min<Index>(kLanes, width - x);
    uint8_t padded[kVectorBytes] = {};
    memcpy(padded, bgr + 3 * x, 3 * count);
    visit(load_pixels(padded), x, count);
  }
}

}  // namespace edgesport::VARIANT
