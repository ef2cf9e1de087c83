"""Entry points: the C functions through which the library is called. `_runtime/calling.py` is the other side."""

from collections.abc import Iterator
from types import FunctionType
from typing import Any

from llvmlite import binding, ir

from bpe_toolkit._runtime.signatures import ArrayType, Signature, TupleType, Type
from kernel_compiler.frontend import CONTEXT, I64, POINTER, Library, array_type, compile_function, make_array, numba

ENTRY, BODY = "entry", "body"
_SCALARS = {int: numba.int64, object: numba.int64, bool: numba.boolean, float: numba.float64}

# Whether the processor and the system support x86-64-v3.
HAS_AVX2 = """
define i32 @has_avx2() {
    %basic = call {i32, i32, i32, i32} asm sideeffect "cpuid", "={ax},={bx},={cx},={dx},0,2"(i32 1, i32 0)
    %basic.bits = extractvalue {i32, i32, i32, i32} %basic, 2
    %basic.kept = and i32 %basic.bits, u0x38D81201  ; SSE3 to SSE4.2, POPCNT, FMA, MOVBE, OSXSAVE, AVX, F16C
    %has_avx = icmp eq i32 %basic.kept, u0x38D81201
    br i1 %has_avx, label %more, label %no
more:
    %saved = call {i32, i32} asm sideeffect "xgetbv", "={ax},={dx},{cx}"(i32 0)
    %saved.bits = extractvalue {i32, i32} %saved, 0
    %saved.missing = xor i32 %saved.bits, -1
    %registers = and i32 %saved.missing, u0x6  ; the system saves the XMM and YMM registers
    %newer = call {i32, i32, i32, i32} asm sideeffect "cpuid", "={ax},={bx},={cx},={dx},0,2"(i32 7, i32 0)
    %newer.bits = extractvalue {i32, i32, i32, i32} %newer, 1
    %newer.missing = xor i32 %newer.bits, -1
    %avx2 = and i32 %newer.missing, u0x128  ; BMI1, AVX2, BMI2
    %extended = call {i32, i32, i32, i32} asm sideeffect "cpuid", "={ax},={bx},={cx},={dx},0,2"(i32 u0x80000001, i32 0)
    %extended.bits = extractvalue {i32, i32, i32, i32} %extended, 2
    %extended.missing = xor i32 %extended.bits, -1
    %lzcnt = and i32 %extended.missing, u0x20
    %some = or i32 %registers, %avx2
    %missing = or i32 %some, %lzcnt
    %has_all = icmp eq i32 %missing, 0
    %answer = zext i1 %has_all to i32
    ret i32 %answer
no:
    ret i32 0
}
"""
LACKS_AVX2 = "define i32 @has_avx2() { ret i32 0 }"


def kernel_module(function: FunctionType, signature: Signature) -> binding.ModuleRef:
    """A kernel behind ENTRY, which takes the address of its words and returns zero unless the kernel raised.

    ENTRY calls BODY, which has a parameter for each word, so that LLVM works out which arrays are only read.
    """
    kinds = tuple(map(_numba_type, signature.parameters.values()))
    compiled, library = compile_function(function, kinds), Library(ENTRY)
    module = library.create_ir_module(ENTRY)
    word_types = []
    for part in signature.parts():
        word_types += [POINTER] + [I64] * (part.words - 1) if isinstance(part.type, ArrayType) else [I64] * part.words

    body = ir.Function(module, ir.FunctionType(I64, [*word_types, I64.as_pointer()]), BODY)
    body.attributes.add("noinline")
    builder, words = ir.IRBuilder(body.append_basic_block()), iter(body.args)
    values = [_from_words(builder, type_, words) for type_ in signature.parameters.values()]
    result = _call(builder, compiled, values, on_failure=1)
    if signature.result is not None:
        result = CONTEXT.cast(builder, result, compiled.signature.return_type, _numba_type(signature.result))
        for position, word in enumerate(_to_words(builder, signature.result, result)):
            builder.store(word, builder.gep(body.args[-1], [I64(position)]))
    builder.ret(I64(0))

    entry = ir.Function(module, ir.FunctionType(I64, [I64.as_pointer()]), ENTRY)
    builder, row = ir.IRBuilder(entry.append_basic_block()), entry.args[0]
    places = [builder.gep(row, [I64(position)]) for position in range(len(word_types))]
    loaded = [builder.load(builder.bitcast(at, kind.as_pointer())) for at, kind in zip(places, word_types, strict=True)]
    builder.ret(builder.call(body, [*loaded, row]))
    return _joined(library, module, compiled)


def exported_module(function: FunctionType) -> binding.ModuleRef:
    """A function of integers behind ENTRY, which takes and returns them as C does."""
    count = function.__code__.co_argcount
    compiled, library = compile_function(function, (numba.int64,) * count), Library(ENTRY)
    module = library.create_ir_module(ENTRY)
    entry = ir.Function(module, ir.FunctionType(I64, [I64] * count), ENTRY)
    builder = ir.IRBuilder(entry.append_basic_block())
    result = _call(builder, compiled, entry.args, on_failure=0)
    builder.ret(CONTEXT.cast(builder, result, compiled.signature.return_type, numba.int64))
    return _joined(library, module, compiled)


def _call(builder: Any, compiled: Any, values: Any, on_failure: int) -> Any:
    status, result = CONTEXT.call_internal_no_propagate(builder, compiled.fndesc, compiled.signature, values)
    with builder.if_then(status.is_error, likely=False):
        builder.ret(I64(on_failure))
    return result


def _joined(library: Library, module: ir.Module, compiled: Any) -> binding.ModuleRef:
    library.add_ir_module(module)
    library.add_linking_library(compiled.library)
    return library.whole_module()


def _numba_type(type_: Type) -> Any:
    if isinstance(type_, ArrayType):
        return array_type(numba.from_dtype(type_.dtype), type_.dimensions)
    if isinstance(type_, TupleType):
        items = [_numba_type(item) for item in type_.items.values()]
        return numba.types.BaseTuple.from_types(items, None if type_.cls is tuple else type_.cls)
    return _SCALARS[type_]


def _from_words(builder: Any, type_: Type, words: Iterator[Any]) -> Any:
    if isinstance(type_, ArrayType):
        return make_array(builder, _numba_type(type_), next(words), [next(words) for _ in range(type_.dimensions)])
    if isinstance(type_, TupleType):
        items = [_from_words(builder, item, words) for item in type_.items.values()]
        return CONTEXT.make_tuple(builder, _numba_type(type_), items)
    if type_ is bool:
        return builder.icmp_signed("!=", next(words), I64(0))
    return builder.bitcast(next(words), ir.DoubleType()) if type_ is float else next(words)


def _to_words(builder: Any, type_: Type, value: Any) -> Iterator[Any]:
    if isinstance(type_, TupleType):
        for position, item in enumerate(type_.items.values()):
            yield from _to_words(builder, item, builder.extract_value(value, position))
    else:
        yield builder.zext(value, I64) if type_ is bool else builder.bitcast(value, I64)
