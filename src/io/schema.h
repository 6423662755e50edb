/* Types as JSON, in the stored form that docs/format.md specifies. */
#ifndef ISTI_IO_SCHEMA_H
#define ISTI_IO_SCHEMA_H

#include <isthmus/descriptor.h>

#include "io/json.h"

/* Of one schema. Each distinct type counts once, however often it is used. */
#define ISTI_SCHEMA_MAX_TYPES 16384
#define ISTI_SCHEMA_MAX_FIELDS 65536

/* Writes one value that describes a storable type, or a view of params of such types, and needs nothing
 * outside itself. It refuses what could not be read back, such as a name that is not UTF-8. */
ist_status isti_schema_write(isti_json_writer *writer, const char *key, const ist_type *type);

/* Gives the interned type that the member `key` of `value` describes, or `value` itself if `key` is null. It
 * fails with IST_BAD_DATA or IST_OVER_LIMIT, and has then interned nothing. */
ist_status isti_schema_read(const isti_json *value, const char *key, const ist_type **out);

#endif
