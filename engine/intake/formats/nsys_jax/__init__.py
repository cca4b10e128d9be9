"""nsys-jax archives: Nsight Systems profiles of XLA programs, with their HLO."""
