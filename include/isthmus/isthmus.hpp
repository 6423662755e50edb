/* libisthmus for C++17: exceptions, owners, iterators, and bridges to std::pmr and Thrust. It is all in
 * headers. */
#ifndef ISTHMUS_ISTHMUS_HPP
#define ISTHMUS_ISTHMUS_HPP

#include <isthmus/isthmus.h>

#include <isthmus/cpp/array.hpp>
#include <isthmus/cpp/block.hpp>
#include <isthmus/cpp/containers.hpp>
#include <isthmus/cpp/error.hpp>
#include <isthmus/cpp/iterators.hpp>
#include <isthmus/cpp/kernel.hpp>
#include <isthmus/cpp/pmr.hpp>
#include <isthmus/cpp/resource.hpp>
#include <isthmus/cpp/stream.hpp>
#include <isthmus/cpp/vector.hpp>
#include <isthmus/cpp/view.hpp>

/* Thrust adds seconds to each compilation. */
#if defined(__CUDACC__) && !defined(IST_NO_THRUST) && __has_include(<thrust/device_ptr.h>)
#include <isthmus/cpp/thrust.hpp>
#endif

#endif
