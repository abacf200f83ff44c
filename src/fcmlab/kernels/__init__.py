"""The vector type, the error kernels, and the objective that keeps the budget."""
