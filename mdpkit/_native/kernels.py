"""A numba function that is quick to compile: a call from another kernel makes no machine code.

numba optimises each function, and makes its machine code and its wrapper for Python. It then does
that again inside every caller. Here only a call from Python does so, once for all that it reaches.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import codegen, compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.typing import make_concrete_template

from mdpkit._native.cache import KernelCache


class Kernel(CPUDispatcher):
    """`options` are those of `numba.njit`."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        super().__init__(function, targetoptions=options)
        self._cache = KernelCache(function)
        self._translations: dict[tuple, Any] = {}  # By the types of the arguments.

    def compile(self, signature: tuple) -> Any:
        """numba asks for this at the first call from Python with these types."""
        with global_compiler_lock, self._cache.claims:
            return super().compile(signature)

    def get_call_template(self, given: tuple, keywords: dict) -> tuple:
        """numba asks for this as it infers a caller's types."""
        parameters, arguments = self._compiler.fold_argument_types(given, keywords)
        arguments = tuple(map(types.unliteral, arguments))  # Or each constant gets its own copy.
        if arguments not in self._translations:
            self._translations[arguments] = self._translated(arguments)
        signatures = [self._translations[arguments].signature]
        template = make_concrete_template(self.__name__, self.__name__, signatures)
        return template, parameters, arguments, {}

    def get_overload(self, arguments: tuple) -> Any:
        """The key under which numba finds the code for a call."""
        return self._translations[tuple(arguments)].fndesc

    def _translated(self, arguments: tuple) -> Any:
        flags = compiler.Flags()
        self.targetdescr.options.parse_as_flags(flags, self.targetoptions)
        flags.no_compile = flags.no_cpython_wrapper = True
        library = _UnoptimisedLibrary(self.targetctx.codegen(), self.__name__)
        translation = compiler.compile_extra(
            self.typingctx, self.targetctx, self.py_func, arguments, None, flags, {}, library
        )
        self.targetctx.insert_user_function(translation.fndesc, translation.fndesc, [library])
        return translation


class _UnoptimisedLibrary(codegen.JITCodeLibrary):
    """LLVM's intermediate code, which is only ever linked into a caller's."""

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
