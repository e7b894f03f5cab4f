"""Compiles LLVM IR for this processor."""

import functools
from collections.abc import Callable


@functools.lru_cache(maxsize=64)
def compile_module(text: str, optimizes: bool) -> Callable[[str], int]:
    """Gives a function from a name to its address, which keeps the code alive."""
    from llvmlite import binding  # here, as the `mppi` command needs no compiler

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    # The small code model addresses constants with no extra instruction. It needs them next to the code, which
    # llvmlite's own memory manager ensures.
    machine = binding.Target.from_default_triple().create_target_machine(
        cpu=binding.get_host_cpu_name(),
        features=binding.get_host_cpu_features().flatten(),
        opt=2 if optimizes else 0,
        reloc="pic",
        codemodel="small",
        jit=True,
    )
    # The generator has already shared equal values and hoisted invariant ones, so no pass runs on the IR.
    engine = binding.create_mcjit_compiler(binding.parse_assembly(text, binding.create_context()), machine, True)
    engine.finalize_object()
    return engine.get_function_address  # type: ignore[no-any-return]
