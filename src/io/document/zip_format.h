/* The records of a ZIP archive, as PKWARE's APPNOTE lays them out. Numbers are little-endian. */
#ifndef ISTI_IO_DOCUMENT_ZIP_FORMAT_H
#define ISTI_IO_DOCUMENT_ZIP_FORMAT_H

#define ISTI_ZIP_LOCAL "PK\3\4"
#define ISTI_ZIP_CENTRAL "PK\1\2"
#define ISTI_ZIP_END "PK\5\6"
#define ISTI_ZIP_END64 "PK\6\6"
#define ISTI_ZIP_LOCATOR "PK\6\7"

enum {
    ISTI_ZIP_SIGNATURE_BYTES = 4,
    /* The records' fixed parts */
    ISTI_ZIP_LOCAL_BYTES = 30,
    ISTI_ZIP_CENTRAL_BYTES = 46,
    ISTI_ZIP_END_BYTES = 22,
    ISTI_ZIP_END64_BYTES = 56,
    ISTI_ZIP_LOCATOR_BYTES = 20,
    ISTI_ZIP_EXTRA_BYTES = 4,
    /* Methods */
    ISTI_ZIP_STORED = 0,
    ISTI_ZIP_DEFLATED = 8,
    /* Flags */
    ISTI_ZIP_IS_ENCRYPTED = 1,
    ISTI_ZIP_IS_UTF8 = 0x800,
    /* Extra fields */
    ISTI_ZIP_WIDE_FIELDS = 1,
    ISTI_ZIP_ALIGNMENT_FIELD = 0xd935
};

#endif
