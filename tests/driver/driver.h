/*
 * A stand-in for libcuda: the public API with its documented errors, on host memory. It is compiled
 * against NVIDIA's cuda.h and shares nothing with gpuleak. One lock guards all of it.
 */
#pragma once

/* cuda.h then declares every version of each entry point under its exported name. */
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <stdbool.h>
#include <uthash.h>

#include "standin.h"

#pragma GCC visibility push(hidden)

enum { DEVICE_COUNT = 2 };

enum type {
    DEVICE_MEMORY = 1 << 0,
    PINNED_MEMORY = 1 << 1,
    POOLED_MEMORY = 1 << 2,
    CONTEXT = 1 << 3,
    POOL = 1 << 4,
    STREAM = 1 << 5,
    EVENT = 1 << 6,
    MODULE = 1 << 7,
};

struct object {
    uintptr_t handle;
    enum type type;
    size_t bytes;
    void *backing;
    struct object *context; /* whose end destroys it */
    int device, references;
    bool permanent; /* a primary context or a default pool */
    UT_hash_handle hh;
};

/* Starts an entry point: takes the lock until it returns, or returns the error that is due. */
#define ENTER()                                                               \
    __attribute__((cleanup(driver_leave))) CUresult entered = driver_enter(); \
    if (entered)                                                              \
    return entered

#define REQUIRE(condition, error) \
    if (!(condition))             \
    return CUDA_ERROR_##error

CUresult driver_enter(void);
void driver_leave(CUresult *unused);

/* NULL when the device is full. With a handle of 0, the address of its memory is its handle. */
struct object *object_new(enum type type, size_t bytes, struct object *context, uintptr_t handle);

/* types is a set. */
struct object *object_find(unsigned types, uintptr_t handle);
void object_delete(struct object *object);

/* Deletes it, or gives the error for a handle that is not of these types. */
CUresult object_destroy(unsigned types, uintptr_t handle, CUresult error);

void objects_tear_down(const struct object *context);

/* The calling thread's context if it is alive, or NULL. */
struct object *context_current(void);

/* The context that work on a stream runs in, or NULL if the stream is not valid. */
struct object *stream_context(CUstream stream);

static inline bool is_device(CUdevice device)
{
    return device >= 0 && device < DEVICE_COUNT;
}

#pragma GCC visibility pop
