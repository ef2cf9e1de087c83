"""The two decorators that compile Python to machine code.

Compiled code never allocates, checks no bounds and has no negative indices: Python validates and allocates.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import compiler, compiler_machinery, ir, typed_passes, types

from bpe_toolkit._runtime.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

signed = cast(Callable[[Any], int], np.int64)  # in a kernel, int() would leave an unsigned number unsigned


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk. Python can call the result, which releases the GIL."""
    dispatcher = _dispatcher(function, nogil=True)
    dispatcher._cache = KernelCache(function)
    # Numba would import every installed extension of its own before even looking in the cache.
    dispatcher._compilation_chain_init_hook = lambda: None
    return cast(Function, dispatcher)


def subroutine(function: Function) -> Function:
    """Mark a function that only kernels call, and that is too large or too rare to fold into them."""
    return kernel(function)


def inline(function: Function) -> Function:
    """Mark a step that is folded into the kernels that call it. To Python it stays the plain function."""
    return cast(Function, _Step(function))


class _Step:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)

    @cached_property
    def _numba_type_(self) -> types.Type:  # asked for only when a kernel is compiled, which spares every other run
        self._dispatcher = _dispatcher(self._function, forceinline=True, no_cpython_wrapper=True)
        return numba.typeof(self._dispatcher)


def _dispatcher(function: Callable[..., Any], **options: bool) -> Any:
    dispatcher = numba.njit(**options, **_OPTIONS)(function)
    # Numba would compile a function anew for each constant that a kernel passes to it.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda kinds, named: template(tuple(map(types.unliteral, kinds)), named)
    return dispatcher


def bound(function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
    """A kernel with its first arguments given."""
    return partial(function, *arguments)


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(compiler_machinery.FunctionPass):
    """Retype array indices as unsigned, which drops the test for a negative index from every access."""

    _name = "bpe_toolkit_unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            is_access = isinstance(node, ir.SetItem) or getattr(node, "op", None) == "getitem"
            if is_access and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                del state.calltypes[node]
                state.calltypes[node] = signature.replace(args=(array, _unsigned(index), *value))
        return True


def _unsigned(index: types.Type) -> types.Type:
    if isinstance(index, types.BaseTuple):
        return types.BaseTuple.from_types([_unsigned(part) for part in index])
    return types.uintp if isinstance(index, types.Integer) else index


class _Compiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[compiler_machinery.PassManager]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_UnsignedIndices, typed_passes.NopythonTypeInference)
        passes.finalize()
        return [passes]


# Without Numba's runtime (_nrt), passing an array to a step costs no atomic reference count.
_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
    "pipeline_class": _Compiler,
}
