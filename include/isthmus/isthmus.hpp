/* libisthmus for C++17: exceptions, owners, and bridges to std::pmr and Thrust. It is all in headers. */
#ifndef ISTHMUS_ISTHMUS_HPP
#define ISTHMUS_ISTHMUS_HPP

#include <isthmus/isthmus.h>

#include <isthmus/cpp/block.hpp>
#include <isthmus/cpp/error.hpp>
#include <isthmus/cpp/pmr.hpp>
#include <isthmus/cpp/resource.hpp>
#include <isthmus/cpp/stream.hpp>

/* Thrust adds seconds to each compilation. */
#if defined(__CUDACC__) && !defined(IST_NO_THRUST) && __has_include(<thrust/device_ptr.h>)
#include <isthmus/cpp/thrust.hpp>
#endif

#endif
