/* Working in the context of an OpenCL or SYCL program. This header needs none of OpenCL's. */
#ifndef ISTHMUS_OPENCL_H
#define ISTHMUS_OPENCL_H

#include <isthmus/device.h>

/* Gives a device that works in the caller's cl_context, on its cl_device_id. Each side can then use the
 * other's pointers, and its queues can be borrowed as streams.
 *
 * `queue` is a cl_command_queue that runs in order, which becomes the default stream; with null, the library
 * creates one. The library keeps a reference to the context and the queue until the process ends.
 *
 * The device takes the next free name, such as "opencl:2". The same context and device give it again. */
IST_API ist_status ist_opencl_adopt(void *context, void *device, void *queue, ist_device **out);

#endif
