import triton
import triton.language as tl


@triton.jit
def fill(block, width: tl.constexpr):
    places = tl.program_id(0) * width + tl.arange(0, width)
    tl.store(block + places, (places % 7).to(tl.uint8))
