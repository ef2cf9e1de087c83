"""From Python to LLVM's language, with Numba. Nothing is optimized here: that is done once, for a whole kernel."""

import functools
import inspect
import os
from collections.abc import Callable, Iterator
from string import Template
from types import FunctionType
from typing import Any

# Numba compiles some of its own helpers at once: keep that quick, and free of this machine's instructions.
os.environ.update(NUMBA_OPT="0", NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="", NUMBA_DISABLE_JIT="0")
os.environ.pop("NUMBA_BOUNDSCHECK", None)

import numba
from llvmlite import binding, ir
from numba.core import cgutils, codegen, compiler, compiler_machinery, errors, registry, typed_passes, types
from numba.core import ir as numba_ir
from numba.core.rewrites.static_raise import RewriteConstRaises
from numba.core.typing.typeof import typeof_impl
from numba.core.untyped_passes import IRProcessing
from numba.extending import intrinsic

from bpe_toolkit._runtime import intrinsics
from bpe_toolkit._runtime.compiled import CInt, Role
from bpe_toolkit._runtime.kernels import Kernel
from bpe_toolkit._runtime.library import checks_bounds

CONTEXT = registry.cpu_target.target_context
I64, POINTER = ir.IntType(64), ir.IntType(8).as_pointer()

Generator = Callable[[Any, Any, Any, Any], Any]  # emits a call, given Numba's context, builder, signature and values


class Library(codegen.CPUCodeLibrary):
    """A function's code, and the libraries that it calls. Unlike Numba's own, it is never run."""

    def __init__(self, name: str) -> None:
        super().__init__(CONTEXT.codegen(), name)

    def add_llvm_module(self, module: binding.ModuleRef) -> None:
        module.data_layout, module.triple = self._final_module.data_layout, self._final_module.triple
        self._final_module.link_in(module)

    def finalize(self) -> None:
        pass

    def whole_module(self) -> binding.ModuleRef:
        """Its code with all that it calls."""
        module = self._final_module.clone()
        for library in dict.fromkeys(self._called()):
            module.link_in(library._get_module_for_linking(), preserve=True)
        return module

    def _called(self) -> Iterator[Any]:
        """Callers come before what they call, since the linker drops a function that nothing uses yet."""
        order: dict[Any, None] = {}

        def visit(library: Any) -> None:
            for called in library._linking_libraries if isinstance(library, Library) else ():
                if called not in order:
                    visit(called)
                    order[called] = None

        visit(self)
        return reversed(order)


def array_type(dtype: types.Type, dimensions: int) -> types.Array:
    """A contiguous array, at any address."""
    return types.Array(dtype, dimensions, "C", aligned=False)


@functools.cache
def compile_function(function: FunctionType, arguments: tuple[types.Type, ...]) -> compiler.CompileResult:
    """Numba's translation of a function, for these types."""
    flags = compiler.Flags()
    flags.nrt = False  # without Numba's runtime nothing can allocate, and passing an array counts no references
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.no_rewrites = True
    flags.error_model = "numpy"  # dividing by zero is not checked
    flags.forceinline = getattr(function, "role", None) is Role.INLINE
    flags.boundscheck = checks_bounds()
    library, typing = Library(function.__name__), registry.cpu_target.typing_context
    return compiler.compile_extra(typing, CONTEXT, function, arguments, None, flags, {}, library, _Pipeline)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _TypeInference(typed_passes.NopythonTypeInference):
    """Numba's own, but that indices are unsigned, which drops the test for a negative one from every access."""

    _name = "bpe_toolkit_type_inference"

    def run_pass(self, state: Any) -> bool:
        # Without its runtime, Numba would not let a step return a slice or a view.
        context, state.targetctx = state.targetctx, state.targetctx.subtarget(enable_nrt=True)
        super().run_pass(state)
        state.targetctx = context
        for node, signature in list(state.calltypes.items()):
            is_access = isinstance(node, numba_ir.SetItem) or getattr(node, "op", None) == "getitem"
            if is_access and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                del state.calltypes[node]
                state.calltypes[node] = signature.replace(args=(array, _unsigned(index), *value))
        return True


def _unsigned(index: types.Type) -> types.Type:
    if isinstance(index, types.BaseTuple):
        return types.BaseTuple.from_types([_unsigned(part) for part in index])
    return types.uintp if isinstance(index, types.Integer) else index


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _ConstantRaises(compiler_machinery.FunctionPass):
    """The one of Numba's rewrites that `assert` needs. The others only cost time."""

    _name = "bpe_toolkit_constant_raises"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        rewrite = RewriteConstRaises(state)
        for label, block in state.func_ir.blocks.items():
            if rewrite.match(state.func_ir, block, None, None):
                state.func_ir.blocks[label] = rewrite.apply()
        return True


class _Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[compiler_machinery.PassManager]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_ConstantRaises, IRProcessing)
        passes.add_pass_after(_TypeInference, typed_passes.NopythonTypeInference)
        passes.passes = [each for each in passes.passes if each[0] is not typed_passes.NopythonTypeInference]
        passes.finalize()
        return [passes]


@typeof_impl.register(Kernel)
def _type_of_kernel(kernel: Kernel, _: Any) -> types.Type | None:
    return _callee_type(kernel.function, _compiled_call)


@typeof_impl.register(FunctionType)
def _type_of_function(function: FunctionType, _: Any) -> types.Type | None:
    """How Numba learns to call a marked function. It knows nothing of the others."""
    special: dict[object, Any] = {intrinsics.array_at: _array_at, intrinsics.stack_array: _stack_array}
    by_role = {Role.INSTRUCTION: _instruction_call, Role.IMPORTED: _c_call}
    if function in special:
        return _callee_type(function, special[function])
    if role := getattr(function, "role", None):
        return _callee_type(function, by_role.get(role, _compiled_call))
    return None


@functools.cache
def _callee_type(function: FunctionType, describe: Callable[..., tuple[Any, Generator]]) -> types.Type:
    """`describe(function, *argument types)` gives the signature of a call, and its generator."""
    parameters = inspect.signature(function)

    def type_call(_: Any, *arguments: Any, **named: Any) -> tuple[Any, Generator]:
        given = parameters.bind(*arguments, **named).arguments
        kinds = [
            given[name] if name in given else numba.typeof(each.default) for name, each in parameters.parameters.items()
        ]
        return describe(function, *kinds)

    context = inspect.Parameter("_context", inspect.Parameter.POSITIONAL_ONLY)
    vars(type_call)["__signature__"] = parameters.replace(parameters=[context, *parameters.parameters.values()])
    type_call.__name__ = function.__name__
    definition = intrinsic(prefer_literal=True)(type_call)
    typing = registry.cpu_target.typing_context
    typing.refresh()
    return typing.resolve_value_type(definition)


def _compiled_call(function: FunctionType, *kinds: types.Type) -> tuple[Any, Generator]:
    compiled = compile_function(function, tuple(map(types.unliteral, kinds)))  # not anew for each constant

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, signature, values)

    return compiled.signature, generate


def _c_call(function: FunctionType, *_: types.Type) -> tuple[Any, Generator]:
    *parameters, result = function.__annotations__.values()
    kinds = [types.float64 if hint is float else types.int64 for hint in parameters]
    returned = types.none if result is None else types.float64 if result is float else types.int64

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        c_result = ir.VoidType() if result is None else ir.IntType(32) if result == CInt else None
        c_type = ir.FunctionType(c_result or context.get_value_type(returned), [value.type for value in values])
        value = builder.call(cgutils.get_or_insert_function(builder.module, c_type, function.__name__), values)
        if result is None:
            return context.get_dummy_value()
        return builder.sext(value, I64) if result == CInt else value

    return returned(*kinds), generate


def _instruction_call(function: Any, *kinds: types.Type) -> tuple[Any, Generator]:
    kinds = tuple(kind if isinstance(kind, types.Array) else types.int64 for kind in kinds)
    returns = function.__annotations__["return"] is not None
    library = _instruction_library(function, kinds, returns)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        values = list(values)
        for position, kind in enumerate(kinds):
            if isinstance(kind, types.Array):
                array = context.make_array(kind)(context, builder, values[position])
                values[position] = builder.bitcast(array.data, POINTER)
                items, size = function.reach
                if position == 0 and context.enable_boundscheck and (items or size):
                    last = builder.add(values[1], I64((items or -(-size // _item_size(kind))) - 1))
                    for index in values[1], last:
                        cgutils.do_boundscheck(context, builder, index, array.nitems)
        context.add_linking_libs([library])
        c_type = ir.FunctionType(I64 if returns else ir.VoidType(), [value.type for value in values])
        value = builder.call(cgutils.get_or_insert_function(builder.module, c_type, library.name), values)
        return value if returns else context.get_dummy_value()

    return (types.int64 if returns else types.none)(*kinds), generate


@functools.cache
def _instruction_library(function: Any, kinds: tuple[types.Type, ...], returns: bool) -> Library:
    names = list(inspect.signature(function).parameters)
    body = function(*[None] * len(names))
    library = Library(f"{function.__module__}.{function.__name__}.{abs(hash(kinds))}")
    if kinds and isinstance(kinds[0], types.Array):
        if kinds[1:2] == (types.int64,):
            body = f"%address = getelementptr $item, ptr %{names[0]}, i64 %{names[1]}\n{body}"
        body = Template(body).substitute(item=CONTEXT.get_data_type(kinds[0].dtype), item_size=_item_size(kinds[0]))
    parameters = [f"{'i64' if kind == types.int64 else 'ptr'} %{name}" for name, kind in zip(names, kinds, strict=True)]
    header = f"define {'i64' if returns else 'void'} @{library.name}({', '.join(parameters)}) alwaysinline"
    try:
        library.add_llvm_module(binding.parse_assembly(f"{header} {{\n{body}\n}}"))
    except RuntimeError as error:
        raise errors.TypingError(f"{function.__name__}: {error}") from None
    return library


def _array_at(_: FunctionType, address: types.Type, length: types.Type, dtype: Any) -> tuple[Any, Generator]:
    kind = array_type(dtype.dtype, 1)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return make_array(builder, kind, builder.inttoptr(values[0], POINTER), [values[1]])

    return kind(types.int64, types.int64, dtype), generate


def _stack_array(_: FunctionType, length: Any) -> tuple[Any, Generator]:
    if not isinstance(length, types.IntegerLiteral):
        raise errors.TypingError("stack_array needs a constant length")
    kind = array_type(types.int64, 1)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.goto_entry_block():
            data = builder.alloca(ir.ArrayType(I64, length.literal_value))
        return make_array(builder, kind, data, [I64(length.literal_value)])

    return kind(length), generate


def make_array(builder: Any, kind: types.Array, data: Any, shape: list[Any]) -> Any:
    """Numba's value for the contiguous array of this shape at this pointer."""
    array, strides = CONTEXT.make_array(kind)(CONTEXT, builder), [I64(_item_size(kind))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.bitcast(data, array.data.type)
    CONTEXT.populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


def _item_size(kind: types.Array) -> int:
    return CONTEXT.get_abi_sizeof(CONTEXT.get_data_type(kind.dtype))
