"""How kernels are compiled and spread over threads.

Numba is imported when a kernel is first used, since that takes longer than many a command's work.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial, update_wrapper
from threading import Lock
from typing import Any, TypeVar, cast

Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

# No kernel is passed as a value, and the wrapper for that takes time to compile.
_ALWAYS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and let other threads run meanwhile."""
    return _compiled(function, cache=True, nogil=True)


def borrowing(function: Function) -> Function:
    """A kernel that makes no array, and so need not count references to those that it is given.

    Counting is most of the cost of a small kernel that is handed a record of many arrays.
    """
    return _compiled(function, cache=True, nogil=True, _nrt=False)


def reordering(function: Function) -> Function:
    """A kernel whose sums of floats may be taken in any order, and so a vector at a time."""
    return _compiled(function, cache=True, nogil=True, fastmath=True)


def inlined(function: Function) -> Function:
    """A helper that is compiled into each kernel that calls it."""
    return _compiled(function, inline="always")


class _Deferred:
    """Stands for `decorate(function)`, which it makes on first use.

    To compile a caller, Numba asks for its attributes, and so sees what it stands for.
    """

    _making = Lock()

    def __init__(self, decorate: Callable[[Any], Any], function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self._make, self._made = partial(decorate, function), None

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return (self._made or self._target())(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._target(), name)

    @property
    def _numba_type_(self) -> Any:
        from numba.core.registry import cpu_target

        target, context = self._target(), cpu_target.typing_context
        context.refresh()  # An intrinsic is known only from the next refresh on.
        return context.resolve_value_type(target)

    def _target(self) -> Any:
        with self._making:
            self._made = self._made or self._make()
        return self._made


def _compiled(function: Function, **options: Any) -> Any:
    def decorate(function: Function) -> Any:
        import numba

        return numba.njit(**_ALWAYS, **options)(function)

    return _Deferred(decorate, function)


def _intrinsic(definition: Callable[..., Any]) -> Any:
    from numba.extending import intrinsic

    return intrinsic(definition)


def _popcount(context: Any, word: Any) -> Any:
    from numba import int64, uint64

    return int64(uint64), lambda _, builder, __, args: builder.ctpop(args[0])


popcount = cast(Callable[[Any], int], _Deferred(_intrinsic, _popcount))
"""The number of ones in a uint64; for use inside kernels."""


def map_slices(
    work: Callable[[slice], Result], count: int, *, largest: int | None = None, multiple: int = 1
) -> list[Result]:
    """Call `work` on slices that cover `range(count)`, on NUMBA_NUM_THREADS threads.

    Slices are as even as `multiple` allows, and at most `largest` long. The results come in
    order, and there is at least one. Plain threads, unlike Numba's own, survive a fork, may be
    nested and cost no time to compile.
    """
    import numba

    threads = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    rounds = max(1, -(-count // (threads * (largest or max(count, 1)))))
    size = max(1, -(-count // (threads * rounds * multiple))) * multiple
    size = min(size, largest or size)
    slices = [slice(start, min(start + size, count)) for start in range(0, max(count, 1), size)]
    if len(slices) == 1 or threads == 1:
        return [work(part) for part in slices]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, slices))
