/* Running a function of the library's in the order of an emu stream. */
#ifndef ISTI_DEVICE_BACKENDS_EMU_CALL_H
#define ISTI_DEVICE_BACKENDS_EMU_CALL_H

#include <isthmus/stream.h>

typedef void isti_range_function(void *start, size_t bytes);

bool isti_is_emu(const ist_device *device);

/* On an idle stream the call is made at once. It is not the user's work, so it does not count as a launch.
 * The stream is not capturing. */
ist_status isti_emu_call(isti_range_function *function, void *start, size_t bytes, ist_stream *stream);

#endif
