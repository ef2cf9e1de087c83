"""From a kernel to object files, with LLVM."""

import functools
import gc
import re
from types import FunctionType
from typing import Any

from llvmlite import binding

from bpe_toolkit._runtime import cpython
from bpe_toolkit._runtime.calling import MAX_WORDS
from bpe_toolkit._runtime.library import BASELINE, checks_bounds
from bpe_toolkit._runtime.signatures import Signature, TupleType
from kernel_compiler import entries
from kernel_compiler.frontend import numba
from kernel_compiler.targets import BuildError, Target

# What every platform has. Most of LLVM's functions of floats would become calls into C's mathematical library.
_EVERYWHERE = re.compile(r"memcmp|bcmp|llvm\.(fabs|sqrt|copysign|vector|masked)\..*|llvm\..*(?<!f32)(?<!f64)")

gc.set_threshold(100_000)  # Numba makes millions of objects that live on
binding.initialize_all_targets()
binding.initialize_all_asmprinters()
binding.initialize_native_asmparser()


def compile_kernel(function: FunctionType, signature: Signature, target: Target, instruction_set: str) -> bytes:
    """An object file with a kernel's entry point, and a string that says which of its arrays it may write."""
    parts, result = signature.parts(), signature.result
    if max(len(parts), sum(part.words for part in parts)) > MAX_WORDS:
        raise BuildError(f"{function.__name__} has too many arrays among its arguments")
    if not all(isinstance(item, type) for item in (result.items.values() if isinstance(result, TupleType) else [])):
        raise BuildError(f"{function.__name__} may return only numbers and objects")
    machine, name = _machine(target, instruction_set), f"{signature.symbol(function)}_{instruction_set}"
    module = _optimized(_translated(entries.kernel_module, function, signature), function, machine)
    body = module.get_function(entries.BODY)
    pointers = [parameter for parameter in body.arguments if parameter.type.is_pointer][:-1]  # the last is for results
    access = "".join("r" if {b"readonly", b"readnone"} & set(each.attributes) else "w" for each in pointers)
    body.linkage = "internal"
    _add(module, f'@{name}_access = constant [{len(access) + 1} x i8] c"{access}\\00"')
    module.get_global_variable(f"{name}_access").storage_class = _exported(target)
    return _emit(module, name, target, machine)


def compile_exported(function: FunctionType, target: Target) -> bytes:
    """An object file that offers a function under its own name."""
    machine = _machine(target, BASELINE)
    module = _optimized(_translated(entries.exported_module, function), function, machine)
    return _emit(module, function.__name__, target, machine)


def compile_processor_check(target: Target) -> bytes:
    """An object file with `has_avx2`."""
    machine = _machine(target, BASELINE)
    module = binding.parse_assembly(entries.HAS_AVX2 if target.architecture == "x86_64" else entries.LACKS_AVX2)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.get_function("has_avx2").storage_class = _exported(target)
    return machine.emit_object(module)


def _translated(translate: Any, function: FunctionType, *more: Any) -> binding.ModuleRef:
    try:
        with numba.core.compiler_lock.global_compiler_lock:
            return translate(function, *more)
    except numba.core.errors.NumbaError as error:
        raise BuildError(f"{error}\nCannot compile {function.__module__}.{function.__name__}.") from None


@functools.cache
def _machine(target: Target, instruction_set: str) -> binding.TargetMachine:
    processor = target.processors[instruction_set]
    return binding.Target.from_triple(target.triple).create_target_machine(
        processor, opt=3, reloc="pic", codemodel="small"
    )


def _optimized(module: binding.ModuleRef, function: FunctionType, machine: binding.TargetMachine) -> binding.ModuleRef:
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for value in *module.functions, *module.global_variables:
        if not value.is_declaration and value.name not in (entries.ENTRY, entries.BODY):
            value.linkage = "internal"
    # The branches of bounds checks make the higher levels ten times as slow to compile.
    options = binding.create_pipeline_tuning_options(speed_level=1 if checks_bounds() else 3)
    options.loop_vectorization, options.slp_vectorization = True, False
    builder = binding.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)
    for value in *module.functions, *module.global_variables:
        is_known = _EVERYWHERE.fullmatch(value.name) or hasattr(cpython, value.name)
        if (value.is_declaration and not is_known) or value.name.startswith("numba.dynamic.globals"):
            raise BuildError(f"{function.__name__} needs {value.name}, which kernels do not have: do that in Python")
    return module


def _add(module: binding.ModuleRef, text: str) -> None:
    addition = binding.parse_assembly(text)
    addition.triple, addition.data_layout = module.triple, module.data_layout
    module.link_in(addition)


def _emit(module: binding.ModuleRef, name: str, target: Target, machine: binding.TargetMachine) -> bytes:
    entry = module.get_function(entries.ENTRY)
    entry.name, entry.storage_class = name, _exported(target)
    return machine.emit_object(module)


def _exported(target: Target) -> binding.StorageClass:
    return binding.StorageClass.dllexport if target.system == "windows" else binding.StorageClass.default
