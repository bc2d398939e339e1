// Names that need demangling, reached through inlined calls.
#include "cuda_client.h"

namespace shapes
{

template <typename T> class Buffer
{
  public:
    __attribute__((always_inline)) explicit Buffer(int count)
    {
        OK(cuMemAlloc(&pointer, count * sizeof(T))); // innermost
    }

  private:
    CUdeviceptr pointer;
};

struct Grid {
    __attribute__((noinline)) int refine(int level)
    {
        Buffer<float> cells(level * 8); // in refine
        return level;
    }
};

} // namespace shapes

int main(int argc, char **)
{
    use_primary(0);
    shapes::Grid().refine(argc); // in main
    return 0;
}
