// An extension whose destructors must run, however its stack is unwound.
#include <pthread.h>
#include <unistd.h>

#include <stdexcept>

#include "cuda_client.h"

namespace
{

int destroyed;

class Buffer
{
  public:
    Buffer() : pointer((use_primary(0), allocate(10)))
    {
    }
    ~Buffer()
    {
        destroyed += cuMemFree(pointer) == CUDA_SUCCESS;
    }

  private:
    CUdeviceptr pointer;
};

void *leave(void *cancel)
{
    Buffer buffer;
    if (!cancel)
        pthread_exit(nullptr);
    pthread_cancel(pthread_self());
    pause();
    return nullptr;
}

} // namespace

extern "C" int unwind_three_ways()
{
    try {
        Buffer buffer;
        throw std::runtime_error("thrown");
    } catch (const std::runtime_error &) {
        for (void *cancel : {static_cast<void *>(nullptr), static_cast<void *>(&destroyed)}) {
            pthread_t thread;
            OK(pthread_create(&thread, nullptr, leave, cancel));
            OK(pthread_join(thread, nullptr));
        }
    }
    return destroyed;
}
