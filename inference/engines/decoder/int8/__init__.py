"""The decoder in int8 on a CPU: its weights on disk, and a whole forward pass in kernels that numba compiles."""
