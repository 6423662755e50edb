/* NVRTC has no C library, and C++ needs nothing of this header. */
