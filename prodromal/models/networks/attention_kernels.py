"""Attention and its gradient on a CPU, one head of one history at a time.

Heads are narrow and histories short. PyTorch spends its time on moving whole tables of scores
through memory, and Numba's vectoriser gains little on loops of a few dozen steps. So these kernels
compute on `_Lanes`: sixteen queries at once, which LLVM maps onto whatever registers there are.
The type is defined here because a cached kernel does not notice changes in another file.
"""

# Numba's interface for extensions is untyped, and takes an intrinsic's first argument for itself.
# mypy: disable-error-code="import-untyped, no-untyped-call, untyped-decorator, call-arg"
# mypy: disable-error-code="attr-defined, var-annotated"

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_cast,
    models,
    overload,
    register_jitable,
    register_model,
)
from numpy.typing import NDArray

from prodromal.stats.compute import kernel
from prodromal.stats.inputs import Flags, Integers

Singles = NDArray[np.float32]
Bytes = NDArray[np.uint8]

LANES = 16
# Far below any real score, yet finite: a query whose keys are all dropped still has a softmax.
DROPPED = -1e4
_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
# For helpers of the innermost loops, where a call or a count of references costs most.
_inlined = register_jitable(forceinline=True, _nrt=False)


class _Lanes(types.Type):
    """Sixteen single-precision numbers. In arithmetic, a plain number stands for sixteen of it."""

    def can_convert_from(self, _: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Float) else None


_lanes = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


@lower_cast(types.Float, _Lanes)
def _repeat(context: Any, builder: Any, source: Any, _: Any, number: Any) -> Any:
    single = context.cast(builder, number, source, types.float32)
    first = builder.insert_element(_FLOATS(None), single, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _instruction(emit: Callable[..., Any], result: Any = _lanes) -> Any:
    """A function of lanes for kernels to call, from one that writes its LLVM instructions."""

    def generate(_: Any, builder: Any, __: Any, operands: Any) -> Any:
        return emit(builder, *operands)

    if emit.__code__.co_argcount == 2:
        return intrinsic(lambda _, a: (result(_lanes), generate))
    return intrinsic(lambda _, a, b: (result(_lanes, _lanes), generate))


def _arithmetic(symbol: Any, name: str) -> None:
    apply = _instruction(lambda builder, a, b: getattr(builder, name)(a, b, flags=["contract"]))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if _lanes in (a, b) else None)


for _symbol in (operator.add, operator.iadd):
    _arithmetic(_symbol, "fadd")
for _symbol in (operator.sub, operator.isub):
    _arithmetic(_symbol, "fsub")
_arithmetic(operator.mul, "fmul")
_arithmetic(operator.truediv, "fdiv")


def _emit_total(builder: Any, a: Any) -> Any:
    for half in (8, 4, 2, 1):
        others = _INTEGERS([lane ^ half for lane in range(LANES)])
        a = builder.fadd(a, builder.shuffle_vector(a, a, others))
    return builder.extract_element(a, ir.IntType(32)(0))


_all = _instruction(lambda _, a: a)
_total = _instruction(_emit_total, types.float32)
_larger = _instruction(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_as_exponent = _instruction(
    lambda builder, a: builder.bitcast(
        builder.shl(builder.bitcast(a, _INTEGERS), _INTEGERS(23)), _FLOATS
    )
)


def _address(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    kind, place = signature.args[0], cgutils.unpack_tuple(builder, operands[1])
    array = context.make_array(kind)(context, builder, operands[0])
    first = cgutils.get_item_pointer(context, builder, kind, array, place)
    return builder.bitcast(
        first, ir.VectorType(context.get_data_type(kind.dtype), LANES).as_pointer()
    )


@intrinsic
def _load(_: Any, array: Any, place: Any) -> Any:
    """The sixteen singles or bytes from `array[place]` on. No bounds are checked."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        found = builder.load(_address(context, builder, signature, operands), align=1)
        return builder.uitofp(found, _FLOATS) if array.dtype == types.uint8 else found

    return _lanes(array, types.UniTuple(types.intp, array.ndim)), generate


@intrinsic
def _store(_: Any, array: Any, place: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        builder.store(operands[2], _address(context, builder, signature, operands), align=1)

    return types.void(array, types.UniTuple(types.intp, array.ndim), _lanes), generate


@_inlined
def _exp(x: Any) -> Any:
    """eˣ for x ≤ 0, to single precision, and never so small that the processor slows down."""
    x = _larger(-50.0, x)
    # Adding this rounds x / ln 2, and leaves it in the low bits as a float's exponent has it.
    rounder = 1.5 * 2**23 + 127
    power = x * np.log2(np.e) + rounder
    r = x - (power - rounder) * np.log(2)
    series = 1.0 + r * (
        1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720)))))
    )
    return series * _as_exponent(power)


class Problem(NamedTuple):
    """`attention.attend`'s arguments as C-ordered arrays.

    `kv` is [token, 2, column], and `dropped` is empty or from `pack_drops`. `years` ends in `LANES`
    spare places, so that no load passes its end.
    """

    q: Singles
    kv: Singles
    query_starts: Integers
    key_starts: Integers
    years: Singles
    penalties: Singles
    dropped: Bytes


@kernel
def pack_drops(draws: Bytes, threshold: int, real: Flags) -> Bytes:
    """1 where a score is dropped, as [history, head, key, query] with the real tokens first."""
    batch, heads, slots, _ = draws.shape
    dropped = np.zeros((batch, heads, slots, slots + LANES), np.uint8)
    for b in range(batch):
        slot = np.flatnonzero(real[b]).astype(np.uint64)
        for h in range(heads):
            for j in range(len(slot)):
                source, target = draws[b, h, slot[j]], dropped[b, h, j]
                for i in range(len(slot)):
                    target[i] = source[slot[i]] < threshold
    return dropped


@kernel
def forward(problem: Problem) -> tuple[Singles, Singles]:
    """The attended values, and what `backward` needs to make each query's weights again."""
    batch, heads, width = len(problem.key_starts) - 1, len(problem.penalties), problem.q.shape[1]
    most = np.diff(problem.query_starts).max()
    out, softmax = np.empty_like(problem.q), np.empty((batch, heads, 2, most + LANES), np.float32)
    q, attended = _scratch(width, most), _scratch(width, most)
    scores = _scratch(np.diff(problem.key_starts).max(), LANES)
    for b in range(batch):
        first, last = problem.query_starts[b : b + 2]
        kv = problem.kv[problem.key_starts[b] : problem.key_starts[b + 1]]
        _to_lanes(problem.q[first:last], q)
        attended[:] = 0
        for h in range(heads):
            head = _columns(h, width // heads)
            for i in range(0, last - first, LANES):
                top, total = _all(-np.inf), _all(0.0)
                for j in range(len(kv)):
                    score = _all(0.0)
                    for c in head:
                        score += _load(q, (c, i)) * kv[j, 0, c]
                    score += _bias(problem, b, h, j, i)
                    top = _larger(top, score)
                    _store(scores, (j, 0), score)
                for j in range(len(kv)):
                    weight = _exp(_load(scores, (j, 0)) - top)
                    total += weight
                    for c in head:
                        _store(attended, (c, i), _load(attended, (c, i)) + weight * kv[j, 1, c])
                share = 1.0 / total
                for c in head:
                    _store(attended, (c, i), _load(attended, (c, i)) * share)
                _store(softmax, (b, h, 0, i), top)
                _store(softmax, (b, h, 1, i), share)
        _from_lanes(attended, out[first:last])
    return out, softmax


@kernel
def backward(
    problem: Problem, out: Singles, softmax: Singles, d_out: Singles
) -> tuple[Singles, Singles, Singles]:
    """The gradients of `q`, `kv` and `penalties`. Each `d_x` is the gradient of x."""
    batch, heads, width = len(problem.key_starts) - 1, len(problem.penalties), problem.q.shape[1]
    most = np.diff(problem.query_starts).max()
    found = np.empty_like(problem.q), np.empty_like(problem.kv), np.zeros_like(problem.penalties)
    q, d_q, attended, d_attended = [_scratch(width, most) for _ in range(4)]
    weights, d_scores, mean_d_weight = [_scratch(1, most) for _ in range(3)]
    for b in range(batch):
        first, last = problem.query_starts[b : b + 2]
        keys, tiles = (
            slice(problem.key_starts[b], problem.key_starts[b + 1]),
            range(0, last - first, LANES),
        )
        kv, d_kv = problem.kv[keys], found[1][keys]
        _to_lanes(problem.q[first:last], q)
        _to_lanes(out[first:last], attended)
        _to_lanes(d_out[first:last], d_attended)
        d_q[:] = 0
        for h in range(heads):
            head, d_penalty = _columns(h, width // heads), _all(0.0)
            for i in tiles:
                mean = _all(0.0)
                for c in head:
                    mean += _load(attended, (c, i)) * _load(d_attended, (c, i))
                _store(mean_d_weight, (0, i), mean)
            for j in range(len(kv)):
                for i in tiles:
                    score, d_weight = _all(0.0), _all(0.0)
                    for c in head:
                        score += _load(q, (c, i)) * kv[j, 0, c]
                        d_weight += _load(d_attended, (c, i)) * kv[j, 1, c]
                    score += _bias(problem, b, h, j, i)
                    top, share = _load(softmax, (b, h, 0, i)), _load(softmax, (b, h, 1, i))
                    weight = _exp(score - top) * share
                    d_score = weight * (d_weight - _load(mean_d_weight, (0, i)))
                    d_penalty -= d_score * _gap(problem, b, j, i)
                    _store(weights, (0, i), weight)
                    _store(d_scores, (0, i), d_score)
                for c in head:
                    key, d_key, d_value = kv[j, 0, c], _all(0.0), _all(0.0)
                    for i in tiles:
                        d_score = _load(d_scores, (0, i))
                        d_key += d_score * _load(q, (c, i))
                        d_value += _load(weights, (0, i)) * _load(d_attended, (c, i))
                        _store(d_q, (c, i), _load(d_q, (c, i)) + d_score * key)
                    d_kv[j, 0, c], d_kv[j, 1, c] = _total(d_key), _total(d_value)
            found[2][h] += _total(d_penalty)
        _from_lanes(d_q, found[0][first:last])
    return found


@_inlined
def _bias(problem: Problem, b: int, h: int, j: int, i: int) -> Any:
    """What head h adds to the scores of history b's key j, for its queries from i on."""
    bias = _gap(problem, b, j, i) * -problem.penalties[h]
    if len(problem.dropped):
        bias += _load(problem.dropped, (b, h, j, i)) * DROPPED
    return bias


@_inlined
def _gap(problem: Problem, b: int, j: int, i: int) -> Any:
    start = problem.key_starts[b]
    difference = _load(problem.years, (start + i,)) - problem.years[start + j]
    return _larger(difference, 0.0 - difference)


@kernel
def _columns(head: int, size: int) -> range:
    """Unsigned, since then an index needs no test for counting from the end."""
    return range(np.uint64(head * size), np.uint64((head + 1) * size))


@kernel
def _scratch(rows: int, columns: int) -> Singles:
    """Zeros, in rows of whole lanes that each start a line of the processor's cache."""
    columns = -(-columns // LANES) * LANES
    memory = np.zeros(rows * columns + LANES, np.float32)
    start = -np.int64(memory.ctypes.data) // memory.itemsize % LANES
    return memory[start : start + rows * columns].reshape(rows, columns)


@kernel
def _to_lanes(by_query: Singles, by_column: Singles) -> None:
    """The lanes past the last query hold 0, and so add nothing to a gradient."""
    by_column[:] = 0
    for i in range(len(by_query)):
        for c in range(len(by_column)):
            by_column[c, i] = by_query[i, c]


@kernel
def _from_lanes(by_column: Singles, by_query: Singles) -> None:
    for i in range(len(by_query)):
        for c in range(len(by_column)):
            by_query[i, c] = by_column[c, i]
