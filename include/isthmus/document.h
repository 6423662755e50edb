/* Documents: named arrays, event tables, images and params in one .npz file, which numpy.load also opens.
 *
 * A document holds each entry's type and preferred device, but not its location, so it opens on any machine.
 * docs/format.md specifies the file. A damaged one gives IST_BAD_DATA. */
#ifndef ISTHMUS_DOCUMENT_H
#define ISTHMUS_DOCUMENT_H

#include <isthmus/convert.h>
#include <isthmus/image.h>
#include <isthmus/params.h>
#include <isthmus/pipeline.h>

#define IST_DOCUMENT_VERSION 1          /* the newest version of the format that is read */
#define IST_DOCUMENT_MAX_NAME_BYTES 255 /* the bytes in the name of an entry of a manifest */
#define IST_DOCUMENT_MAX_RANK 64

/* Saving */

/* A name, which is any UTF-8 text but the empty one, and exactly one of the three containers. */
typedef struct ist_document_entry {
    const char *name;
    const ist_array *array; /* items side by side, or an event table; an image's is saved with no grid */
    const ist_image *image;
    const ist_params *params;
    uint64_t reserved[4];
} ist_document_entry;

typedef struct ist_document_save_options {
    ist_progress_function *progress; /* counts the bytes of values; cancelling keeps the old file */
    void *progress_context;
    uint64_t reserved[6];
} ist_document_save_options;

/* Creates or replaces a file in one step. Equal entries give equal bytes. Each array is read on the host,
 * after the work that writes it, and keeps its device's copy. A null path is standard output. */
IST_API ist_status ist_document_save(const char *path, const ist_document_entry *entries, size_t count,
                                     const ist_document_save_options *options, ist_stream *stream);

/* Opening. Any threads may use a document at once. */

typedef struct ist_document ist_document;

/* Reads the directory and the manifest. An .npz file with no manifest opens too: its entries are its arrays,
 * whose headers are read instead. The file stays open, so a later save to the path changes nothing here. A
 * null path is standard input. */
IST_API ist_status ist_document_open(const char *path, ist_document **out);

/* What was loaded from it stays. Null is ignored. */
IST_API void ist_document_release(ist_document *document);

/* The format's version, or 0 for a file with no manifest. */
IST_API uint32_t ist_document_version(const ist_document *document);

/* The number of entries. */
IST_API size_t ist_document_count(const ist_document *document);

typedef enum ist_document_entry_kind {
    IST_DOCUMENT_UNSUPPORTED = 0, /* such as NumPy's array of strings, or a later library's kind or type */
    IST_DOCUMENT_ARRAY = 1,
    IST_DOCUMENT_TABLE = 2,
    IST_DOCUMENT_IMAGE = 3,
    IST_DOCUMENT_PARAMS = 4
} ist_document_entry_kind;

/* Its pointers last as long as the document. */
typedef struct ist_document_entry_info {
    const char *name;
    ist_document_entry_kind kind;
    uint32_t rank;
    /* NumPy's, so the last index changes fastest: {count}, or an image's {z, y, x}, or anything in a file
     * with no manifest. For params it has rank 0. */
    const uint64_t *shape;
    uint64_t count;               /* items, rows or voxels; for params, the items of all collections */
    const ist_type *type;         /* interned: the item, the row, the voxel, or the view of params */
    const ist_voxel_grid *grid;   /* an image's, and else null */
    const char *preferred_device; /* null if the file has none, as for params */
    const char *reason;           /* why an entry is unsupported, and else null */
    uint64_t values_bytes;        /* once they are loaded, less any padding between columns or collections */
    uint64_t reserved[7];
} ist_document_entry_info;

/* Entries are in the order in which they were saved. */
IST_API ist_status ist_document_describe(const ist_document *document, size_t index,
                                         ist_document_entry_info *out);

/* Gives IST_INVALID_ARGUMENT if no entry has the name. */
IST_API ist_status ist_document_find(const ist_document *document, const char *name,
                                     ist_document_entry_info *out);

/* Reads the whole file, and checks every checksum, and every header against the manifest. */
IST_API ist_status ist_document_verify(const ist_document *document);

/* Loading. Each call checks the checksums of what it reads. */

typedef struct ist_document_load_options {
    /* The item, row, voxel or view of params that is wanted, to which the stored one is converted by the
     * names of its fields, of which they share one at least. Null takes the stored one. */
    const ist_type *type;
    const ist_conversion_options *conversion; /* aliases, defaults, and who hears of changes */
    /* A preferred device here overrides the saved one, and the label is by default the entry's name. Params
     * ignore it. */
    const ist_array_options *array;
    ist_progress_function *progress; /* counts the bytes of the entry's stored values */
    void *progress_context;
    uint64_t reserved[3];
} ist_document_load_options;

/* Loads an array or an event table, and places it at once. The saved preference never fails a load: if its
 * device is absent, unknown, full or failing, the array keeps the preference and stays on the host. */
IST_API ist_status ist_document_load_array(const ist_document *document, const char *name,
                                           const ist_document_load_options *options, ist_stream *stream,
                                           ist_array **out);

IST_API ist_status ist_document_load_image(const ist_document *document, const char *name,
                                           const ist_document_load_options *options, ist_stream *stream,
                                           ist_image **out);

/* Ends as ist_params_create does, which checks every id and range. */
IST_API ist_status ist_document_load_params(const ist_document *document, const char *name,
                                            const ist_document_load_options *options, ist_resource *resource,
                                            ist_stream *stream, ist_params **out);

#endif
