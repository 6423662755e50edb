/* All of libisthmus. Kernel source includes <isthmus/prelude.h> instead. */
#ifndef ISTHMUS_ISTHMUS_H
#define ISTHMUS_ISTHMUS_H

#include <isthmus/adaptors.h>
#include <isthmus/arena.h>
#include <isthmus/array.h>
#include <isthmus/auxiliary.h>
#include <isthmus/bins.h>
#include <isthmus/buddy.h>
#include <isthmus/buffer.h>
#include <isthmus/callbacks.h>
#include <isthmus/compile.h>
#include <isthmus/contiguous.h>
#include <isthmus/convert.h>
#include <isthmus/copy.h>
#include <isthmus/device.h>
#include <isthmus/emu.h>
#include <isthmus/fixed_vector.h>
#include <isthmus/graph.h>
#include <isthmus/image.h>
#include <isthmus/instruments.h>
#include <isthmus/jagged.h>
#include <isthmus/kernel.h>
#include <isthmus/location.h>
#include <isthmus/managed.h>
#include <isthmus/params.h>
#include <isthmus/part.h>
#include <isthmus/pinned.h>
#include <isthmus/pipeline.h>
#include <isthmus/pool.h>
#include <isthmus/prelude.h>
#include <isthmus/ref.h>
#include <isthmus/resource.h>
#include <isthmus/resource_table.h>
#include <isthmus/scalar.h>
#include <isthmus/spec.h>
#include <isthmus/stack.h>
#include <isthmus/state.h>
#include <isthmus/status.h>
#include <isthmus/stream.h>
#include <isthmus/table.h>
#include <isthmus/table_files.h>
#include <isthmus/type.h>
#include <isthmus/upstream.h>
#include <isthmus/vector.h>

#endif
