/* Streams that are kept between runs, since making one costs more than a small run does. */
#ifndef ISTI_TRANSFER_STREAM_CACHE_H
#define ISTI_TRANSFER_STREAM_CACHE_H

#include <isthmus/stream.h>

/* Gives an idle stream that nobody else has. */
ist_status isti_stream_cache_take(ist_device *device, ist_stream **out);

/* The stream is idle. The last one given back is the next one taken. */
void isti_stream_cache_give_back(ist_stream *stream);

#endif
