"""Compiled routines ("kernels") that compute a map's error and its derivatives.

`inference` has the plain formula. `one_step`, `free_run` and `steady` have a fast kernel for each
of the three losses. They build on `arithmetic` and on `jit`, the layer over numba.
"""
