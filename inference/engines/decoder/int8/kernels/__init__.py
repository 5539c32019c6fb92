"""Code that numba compiles for this CPU. It works on numpy arrays, checks no bounds, and allocates nothing."""
