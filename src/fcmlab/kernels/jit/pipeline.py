"""A trimmed version of numba's compiler, which shortens compile times.

An outer function is one that Python calls, and an inner function one that only compiled code calls.
numba optimises each inner function and turns it into machine code, and then does both again in
every caller, because callers link its LLVM IR. It also compiles it anew for each set of options
that its callers have. Here an inner function is typed once, and machine code is made for the outer
function alone. The classes override private methods of numba's.
"""

from typing import Any, ClassVar

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.targetconfig import ConfigStack


class OuterLibrary(JITCodeLibrary):  # type: ignore[misc]
    """The code of a function that Python calls."""

    def _optimize_functions(self, module: Any) -> None:
        """Optimise each function that `module` defines, skipping those that it merely declares."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                manager, builder = self._codegen._function_pass_manager()
                manager.run(function, builder)


class InnerLibrary(OuterLibrary):
    """The code of a function that only compiled code calls. It stays LLVM IR."""

    def _optimize_final_module(self) -> None:
        """Skip the optimisation of the whole module, which the outer function will get."""
        pass

    def _finalize_final_module(self) -> None:
        """Mark the library as finished without generating machine code."""
        self._finalized = True


class OuterCompiler(Compiler):  # type: ignore[misc]
    """Compiles a function that Python calls."""

    library: ClassVar[type] = OuterLibrary

    def compile_extra(self, function: Any) -> Any:
        """Compile `function` as numba does, but into a library of the class `library`."""
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)

    def define_pipelines(self) -> Any:
        """numba's usual passes, after resetting the flags that inner functions inherit.

        Inner functions then see the same flags from every caller, and so are compiled once.
        """
        inherited = ConfigStack().top()
        inherited.no_cpython_wrapper = inherited.no_cfunc_wrapper = True
        inherited.no_compile = inherited.release_gil = inherited.forceinline = False
        return super().define_pipelines()


class InnerCompiler(OuterCompiler):
    """Compiles a function that only compiled code calls."""

    library = InnerLibrary
    results: ClassVar[dict[Any, Any]] = {}

    def compile_extra(self, function: Any) -> Any:
        """Compile `function` to LLVM IR, or reuse the result for the same types and flags."""
        state = self.state
        key = function, tuple(state.args), state.flags.nrt, state.flags.forceinline
        if key not in self.results:
            state.flags.no_compile = state.flags.no_cfunc_wrapper = True
            result = super().compile_extra(function)
            # numba finds the code by its entry point, which has to be a built-in function. This
            # one is unique, and is never called.
            entry_point = [function].copy
            state.targetctx.insert_user_function(entry_point, result.fndesc, [result.library])
            self.results[key] = result._replace(entry_point=entry_point)
        return self.results[key]._replace(metadata={})  # each caller adds its timings there
