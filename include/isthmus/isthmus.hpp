/* libisthmus for C++17: exceptions, owners, and bridges to std::pmr and Thrust. It is all in headers. */
#ifndef ISTHMUS_ISTHMUS_HPP
#define ISTHMUS_ISTHMUS_HPP

#include <isthmus/isthmus.h>

#include <isthmus/cpp/block.hpp>
#include <isthmus/cpp/error.hpp>
#include <isthmus/cpp/pmr.hpp>
#include <isthmus/cpp/resource.hpp>
#include <isthmus/cpp/stream.hpp>

#if defined(__CUDACC__) && __has_include(<thrust/device_ptr.h>)
#include <isthmus/cpp/thrust.hpp>
#endif

#endif
