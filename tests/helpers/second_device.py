"""A stand-in for a GPU: tensors that are labelled as another device, but hold data on the CPU.

They follow CUDA's rules on mixing devices, so a forgotten `device=` raises. CUDA's own kernels,
autocast and generators are not exercised.
"""

from contextlib import ExitStack, contextmanager
from unittest import mock

import torch
import torch._dynamo  # a dispatch mode imports it on first use, when it must not see the patches
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

from attrveil.training import device

DEVICE = torch.device("meta")  # the one other device that every build of torch has
aten = torch.ops.aten
INDEXING = {
    aten.index.Tensor,
    aten.index_put.default,
    aten.index_put_.default,
    aten._index_put_impl_.default,
}


class Remote(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, content):
        self = torch.Tensor._make_wrapper_subclass(
            cls,
            content.shape,
            strides=content.stride(),
            storage_offset=content.storage_offset(),
            dtype=content.dtype,
            device=DEVICE,
        )
        self.content = content
        return self

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return _run(operation, args, kwargs or {})


def _is_on_host(value):
    """A tensor of no dimensions may meet any device."""
    return torch.is_tensor(value) and not isinstance(value, Remote) and value.ndim > 0


def _may_mix(operation, args):
    """A copy may cross, and indices may stay on the host."""
    if operation in INDEXING:
        return isinstance(args[0], Remote) and not any(map(_is_on_host, args[2:]))
    return operation is aten.copy_.default


def _run(operation, args, kwargs):
    inputs, destination = tree_leaves((args, kwargs)), kwargs.get("device")
    is_remote = any(isinstance(value, Remote) for value in inputs)
    if not is_remote and destination != DEVICE:
        return operation(*args, **kwargs)
    if is_remote and any(map(_is_on_host, inputs)) and not _may_mix(operation, args):
        raise RuntimeError(f"two devices meet in {operation}")

    plain_args, plain_kwargs = tree_map_only(Remote, lambda t: t.content, (args, kwargs))
    if destination:
        plain_kwargs["device"] = torch.device("cpu")
    result = operation(*plain_args, **plain_kwargs)
    if torch.Tag.inplace_view in operation.tags:
        return return_and_correct_aliasing(operation, args, kwargs, args[0])
    if operation._schema.is_mutable and operation._schema.name.endswith("_"):
        return None if result is None else args[0]
    stays_remote = destination in (None, DEVICE)
    return tree_map_only(torch.Tensor, Remote, result) if stays_remote else result


class _Operations(TorchDispatchMode):
    """Also catches the operations that have no remote input, but make a remote output."""

    count = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = _run(operation, args, kwargs or {})
        self.count += isinstance(result, Remote)
        return result


class _Constructors(TorchFunctionMode):
    """These would drop their data on the way to the meta device."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function in (torch.tensor, torch.as_tensor) and kwargs.get("device") == DEVICE:
            return function(*args, **kwargs | {"device": None}).to(DEVICE)
        if function is torch.Tensor.new_tensor and isinstance(args[0], Remote):
            return torch.tensor(args[1], dtype=args[0].dtype).to(DEVICE)
        return function(*args, **kwargs)


class _Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        return super().__new__(cls)


class _Autocast(torch.autocast):
    def __init__(self, device_type, *args, **kwargs):
        super().__init__("cpu", *args, **kwargs)


@contextmanager
def second_device(free_bytes=2**36):
    """Yields an object whose `count` says how many results have been computed on the device."""
    with ExitStack() as stack:
        for patch in (
            mock.patch.object(device, "_working_device", return_value=DEVICE),
            mock.patch("torch.cuda.mem_get_info", return_value=(free_bytes, free_bytes)),
            mock.patch("torch.Generator", _Generator),
            mock.patch("torch.autocast", _Autocast),
            _Constructors(),
        ):
            stack.enter_context(patch)
        yield stack.enter_context(_Operations())
