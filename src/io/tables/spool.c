#include "io/tables/spool.h"

#include "base/checked.h"
#include "base/settings.h"
#include "io/descriptor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUFFER_BYTES ((size_t)256 << 10)

static ist_status fail_to_hold(void) {
    return isti_fail_to("hold the results here until they are complete (TMPDIR chooses the folder)",
                        isti_scratch_folder());
}

static ist_status file_buffer(isti_spool *spool) {
    if (!spool->has_file)
        spool->file = isti_open_scratch(isti_scratch_folder());
    spool->has_file = spool->file >= 0;
    if (!spool->has_file || !isti_write_all(spool->file, spool->buffer, spool->end))
        return fail_to_hold();
    spool->end = 0;
    return IST_OK;
}

static ist_status make_room(isti_spool *spool, size_t count) {
    spool->buffer_bytes = spool->buffer_bytes ? spool->buffer_bytes : BUFFER_BYTES;
    size_t wanted = spool->end + isti_min(count, spool->buffer_bytes - spool->end);
    char *buffer = isti_grow(spool->buffer, isti_max(wanted, 1), 1, "a buffer of results", &spool->capacity);
    if (!buffer)
        return IST_OUT_OF_MEMORY;
    spool->buffer = buffer;
    return IST_OK;
}

ist_status isti_spool_write(isti_spool *spool, const void *bytes, size_t count) {
    IST_TRY(make_room(spool, count));
    for (size_t done = 0; done < count;) {
        if (spool->end == spool->buffer_bytes)
            IST_TRY(file_buffer(spool));
        size_t step = isti_min(count - done, spool->buffer_bytes - spool->end);
        memcpy(spool->buffer + spool->end, (const char *)bytes + done, step);
        spool->end += step;
        done += step;
    }
    return IST_OK;
}

ist_status isti_spool_rewind(isti_spool *spool) {
    spool->begin = 0;
    if (!spool->has_file)
        return IST_OK;
    if (!spool->is_read)
        IST_TRY(file_buffer(spool));
    spool->is_read = true;
    spool->end = 0;
    return lseek(spool->file, 0, SEEK_SET) == 0 ? IST_OK : fail_to_hold();
}

static ist_status refill(isti_spool *spool) {
    errno = EIO;
    ssize_t count = spool->has_file ? isti_read_some(spool->file, spool->buffer, spool->buffer_bytes) : 0;
    spool->begin = 0;
    spool->end = count > 0 ? (size_t)count : 0;
    return count > 0 ? IST_OK : fail_to_hold();
}

ist_status isti_spool_read(isti_spool *spool, void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        if (spool->begin == spool->end)
            IST_TRY(refill(spool));
        size_t step = isti_min(count - done, spool->end - spool->begin);
        memcpy((char *)bytes + done, spool->buffer + spool->begin, step);
        spool->begin += step;
        done += step;
    }
    return IST_OK;
}

ist_status isti_spool_take(isti_spool *spool, isti_span *bytes) {
    if (spool->begin == spool->end)
        IST_TRY(refill(spool));
    *bytes = (isti_span){spool->buffer + spool->begin, spool->end - spool->begin};
    spool->begin = spool->end;
    return IST_OK;
}

void isti_spool_clear(isti_spool *spool) {
    if (spool->has_file)
        close(spool->file);
    *spool = (isti_spool){spool->buffer_bytes, spool->buffer, spool->capacity};
}

void isti_spool_release(isti_spool *spool) {
    isti_spool_clear(spool);
    free(spool->buffer);
    *spool = (isti_spool){0};
}
