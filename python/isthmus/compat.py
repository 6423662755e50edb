"""Stand-ins for the Python classes of gpu-ray-surface-intersection-in-cuda. A script changes only its import.

The answers are exact, float64 is not narrowed, and neither a compiler nor a GPU is needed.
"""

from ._rsi import ModeError, PyCudaRSI, PyGpuRSI

__all__ = ["ModeError", "PyCudaRSI", "PyGpuRSI"]
