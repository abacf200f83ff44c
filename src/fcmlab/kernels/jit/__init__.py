"""The layer over numba and LLVM: decorators, a shared cache, structs and a SIMD vector type."""
