/* Decompresses deflate streams (RFC 1951), bare or in zlib's frame (RFC 1950). A wrong stream gives
 * IST_BAD_DATA, with a message that names no file. */
#ifndef ISTI_IO_INFLATE_H
#define ISTI_IO_INFLATE_H

#include "base/internal.h"

/* No stream gives more bytes than this for each of its own. Check a claimed size against it. */
#define ISTI_INFLATE_MAX_RATIO 1032

typedef enum isti_framing {
    ISTI_RAW_DEFLATE,
    ISTI_ZLIB /* its header and its checksum are checked */
} isti_framing;

/* Decompresses a stream in memory, which must give exactly `count` bytes. */
ist_status isti_inflate(isti_framing framing, const void *stream, size_t stream_bytes, void *bytes,
                        size_t count);

/* Gives the stream's next bytes, which last until the next call, or a count of 0 at its end. */
typedef ist_status isti_inflate_source(void *context, const void **bytes, size_t *count);

/* Decompresses a stream piece by piece. Release it with free(). */
typedef struct isti_inflater isti_inflater;

ist_status isti_inflater_create(isti_framing framing, isti_inflate_source *source, void *context,
                                isti_inflater **out);

/* Fails if fewer than `count` bytes are left. */
ist_status isti_inflater_read(isti_inflater *inflater, void *bytes, size_t count);

/* Fails unless the stream ends here. */
ist_status isti_inflater_finish(isti_inflater *inflater);

/* The checksum of zlib's frame. It continues `sum`, which is 1 before the first byte. */
uint32_t isti_adler32(uint32_t sum, const void *bytes, size_t count);

#endif
