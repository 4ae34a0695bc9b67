"""Make each kernel run its own copy of the kernels that it calls.

numba compiles a callee into its caller and optimises it again there, which may reorder its sums. The linker then keeps
whichever copy it met first. So a process that had just compiled a kernel rounded differently from one that loaded it.
"""

from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Library(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        super()._optimize_final_module()
        copies = [function for function in self._final_module.functions if function.linkage == Linkage.linkonce_odr]
        self.copies = [function.name for function in copies]
        for function in copies:
            function.linkage = Linkage.internal

    def _get_module_for_linking(self) -> Any:
        """Return the module as numba would have it, so that this kernel's callers are optimised as usual."""
        module = super()._get_module_for_linking()
        for name in self.copies:
            module.get_function(name).linkage = Linkage.linkonce_odr
        return module


class KeepsItsCopies(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)
