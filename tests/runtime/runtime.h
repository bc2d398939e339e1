/*
 * A stand-in for the CUDA runtime's public API, on the driver's public API. Like the real one, it
 * opens the driver at the first call and asks cuGetProcAddress for each function. The two APIs
 * number their errors, flags and attributes alike, so those pass unchanged.
 */
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#pragma GCC visibility push(hidden)

/* Starts the driver. Fails once the runtime has unloaded. */
cudaError_t runtime_start(void);

/* The same, and gives a thread that has no context the primary one of the first device. */
cudaError_t runtime_bind(void);

/* Notes a failure for cudaGetLastError, and returns it. */
cudaError_t runtime_note(int result);

void *driver_function(const char *name, void *_Atomic *cache);

#pragma GCC visibility pop

/* The outer macros quote the name, before cuda.h can add a version to it. */
#define DRIVER_NAMED(text, name)                           \
    __extension__({                                        \
        static void *_Atomic cache;                        \
        (__typeof__(name) *)driver_function(text, &cache); \
    })
#define DRIVER(name) DRIVER_NAMED(#name, name)

#define FORWARD_AFTER(first, function, ...)                                \
    __extension__({                                                        \
        cudaError_t refusal = first();                                     \
        runtime_note(refusal ? (int)refusal : (int)function(__VA_ARGS__)); \
    })

/* Call the driver, without and with a context. */
#define ASK(name, ...) FORWARD_AFTER(runtime_start, DRIVER_NAMED(#name, name), __VA_ARGS__)
#define FORWARD(name, ...) FORWARD_AFTER(runtime_bind, DRIVER_NAMED(#name, name), __VA_ARGS__)
