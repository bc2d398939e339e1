/* The runtime's headers include this file, which comes with nvcc. Plain C needs little of it. */
#pragma once

#define CUDARTAPI
#define __host__
#define __device__
#define __cudart_builtin__
#define __device_builtin__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
