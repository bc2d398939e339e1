"""Which of PyTorch's objects own which blocks. hooks/python/shutdown.py explains the names."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

native = sys.modules["torch._C"]
# Through the base class, and with __torch_function__ off, so that no subclass's code runs.
Tensor = getattr(native, "TensorBase", None) or native._TensorBase
UNLIMITED = 1 << 30


def block_of(tensor: Any) -> int:
    offset = Tensor.storage_offset(tensor) * Tensor.element_size(tensor)
    return int(Tensor.data_ptr(tensor) - offset)


def of_tensor(tensor: Any) -> Iterator[int]:
    with native.DisableTorchFunction():
        if not Tensor.is_cuda.__get__(tensor):
            return
        yield block_of(tensor)
        if Tensor.is_leaf.__get__(tensor) or Tensor.retains_grad.__get__(tensor):
            gradient = Tensor.grad.__get__(tensor)
            if gradient is not None:
                yield block_of(gradient)


def of_storage(storage: Any) -> Iterator[int]:
    yield native.StorageBase.data_ptr(storage)


OWNERS = {"Tensor": of_tensor, "UntypedStorage": of_storage}


def is_held_natively(each: Any) -> bool:
    """From 2.10 a tensor that C++ shares has a reference from there, which shutdown never drops."""
    if not issubclass(type(each), Tensor):
        return True
    with native.DisableTorchFunction():
        return bool(Tensor._use_count(each) > 1)


def hidden_allocations(each: Any) -> int:
    """A graph holds saved tensors, and so may any object of C++, such as a scripted module."""
    if not issubclass(type(each), Tensor):
        return UNLIMITED if type(each).__module__.startswith("torch._C") else 0
    with native.DisableTorchFunction():
        is_plain = Tensor.layout.__get__(each) is sys.modules["torch"].strided
        return 0 if is_plain and Tensor.is_leaf.__get__(each) else UNLIMITED
