#pragma once

/// Marks a function that runs on the CPU and on the GPU.
#ifdef __CUDACC__
#define MPPI_HD __host__ __device__
#elif defined(__clang__)
// Clang's `flatten` goes only one call deep, and lanes are fast only once all is inlined into their kernel.
#define MPPI_HD __attribute__((always_inline))
#else
#define MPPI_HD
#endif

/// Unrolls the next loop, so that the small arrays which it indexes can stay in registers.
#if defined(__CUDA_ARCH__)
#define MPPI_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define MPPI_UNROLL
#else
#define MPPI_UNROLL _Pragma("GCC unroll 16")
#endif

/// The same, with a count for each kind of processor. Only the GPU's may depend on a template's parameters.
#define MPPI_PRAGMA(text) _Pragma(#text)
#if defined(__CUDA_ARCH__)
#define MPPI_UNROLL_BY(on_cpu, on_gpu) MPPI_PRAGMA(unroll(on_gpu))
#elif defined(__CUDACC__)
#define MPPI_UNROLL_BY(on_cpu, on_gpu)
#else
#define MPPI_UNROLL_BY(on_cpu, on_gpu) MPPI_PRAGMA(GCC unroll on_cpu)
#endif
