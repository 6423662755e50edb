/* A libcuda.so.1 with none of the functions that the library needs, like a driver that is too old. */
int empty_cuda;
