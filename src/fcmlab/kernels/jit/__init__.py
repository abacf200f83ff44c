"""How fcmlab uses numba and LLVM."""
