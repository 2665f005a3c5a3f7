"""Numba's compiler, with a cheaper entry for the kernels that are called by address."""

from typing import Any

from llvmlite import ir
from numba.core import compiler, compiler_machinery, lowering, typed_passes

from imitari.native.checks import FAILED, WORD


class KernelLower(lowering.Lower):
    def create_cfunc_wrapper(self) -> None:
        """Numba's makes a second call, and prints an error and carries on. This returns `FAILED`."""
        context, kernel = self.context, self.fndesc
        module = context.create_module("cfunc_wrapper")
        inner = context.call_conv.get_function_type(kernel.restype, kernel.argtypes)
        outer = ir.FunctionType(WORD, [context.get_value_type(each) for each in kernel.argtypes])
        callee = ir.Function(module, inner, kernel.llvm_func_name)
        wrapper = ir.Function(module, outer, kernel.llvm_cfunc_wrapper_name)
        builder = ir.IRBuilder(wrapper.append_basic_block())
        status, result = context.call_conv.call_function(
            builder, callee, kernel.restype, kernel.argtypes, wrapper.args, attrs=("alwaysinline",)
        )
        builder.ret(builder.select(status.is_error, WORD(FAILED), result))
        self.library.add_ir_module(module)
        self.library.get_function(kernel.llvm_func_name).linkage = "internal"


def compiler_with(lower: type) -> type:
    @compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
    class Lowering(typed_passes.NativeLowering):
        _name = f"imitari_{lower.__name__}"
        lowering_class = lower

    class Compiler(compiler.Compiler):
        def define_pipelines(self) -> list[Any]:
            (pipeline,) = super().define_pipelines()
            pipeline.passes = [
                (Lowering if each is typed_passes.NativeLowering else each, description)
                for each, description in pipeline.passes
            ]
            pipeline.finalize()
            return [pipeline]

    return Compiler
