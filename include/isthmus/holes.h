/* Drill holes: collars and surveys, followed by minimum curvature and met with a mesh. docs/holes.md gives
 * the rules for incomplete data.
 *
 * x is east, y is north and z is up, in the unit of the depths. A depth is measured along the hole. Angles
 * are in degrees: an azimuth clockwise from north, and a dip from the horizontal. All calls block. */
#ifndef ISTHMUS_HOLES_H
#define ISTHMUS_HOLES_H

#include <isthmus/intersect.h>
#include <isthmus/mesh_files.h>

#define IST_HOLES_MAX_COUNT 100000000
#define IST_HOLES_MAX_STATIONS 2000000000
#define IST_HOLE_MAX_ID_BYTES 255
#define IST_HOLE_MAX_CHORDS 4000000
#define IST_HOLE_MAX_EXTENT 1e12 /* of a coordinate or a depth */
#define IST_HOLE_DEFAULT_TOLERANCE 0.001

typedef struct ist_collar {
    const char *id; /* UTF-8; null gives the collar's index */
    double position[3];
    double length; /* 0 or NaN if it is unknown */
    double azimuth, dip;
    bool has_direction; /* else those two are not read */
    uint64_t reserved[4];
} ist_collar;

/* One reading of a survey. With a NaN for an angle that it needs, it is left out. */
typedef struct ist_station {
    uint64_t hole; /* the index of its collar */
    double depth, azimuth, dip;
} ist_station;

/* The sign of a dip that points down. */
typedef enum ist_dip_sign {
    IST_DIP_SIGN_UNSTATED = 0, /* the one sign that the dips in use have; both give IST_BAD_DATA */
    IST_DIP_SIGN_POSITIVE = 1,
    IST_DIP_SIGN_NEGATIVE = 2
} ist_dip_sign;

/* Where a hole of unknown length ends. */
typedef enum ist_hole_ending {
    IST_HOLE_ENDS_AUTO = 0, /* at its last station, or never if it has none below the collar */
    IST_HOLE_ENDS_AT_LAST_STATION = 1,
    IST_HOLE_ENDS_NEVER = 2,
    IST_HOLE_ENDS_AT_ASSUMED_LENGTH = 3 /* or at its last station, if that is deeper */
} ist_hole_ending;

typedef struct ist_holes_options {
    ist_dip_sign down;
    ist_hole_ending ending;
    double assumed_length;
    ist_warning_function *warn; /* hears once of each kind of doubtful data, with the holes that have it */
    void *warn_context;
    uint64_t max_named;              /* holes in one warning, which counts the rest; 0 is 10 */
    ist_progress_function *progress; /* counts the rows that ist_holes_load has read, with a total of 0 */
    void *progress_context;
    uint64_t reserved[9];
} ist_holes_options;

/* Holes never change, and any number of threads may use them at once. */
typedef struct ist_holes ist_holes;

/* Copies both arrays out of host memory. The stations may come in any order. A value out of range, or a hole
 * that turns back on itself between two stations, gives IST_BAD_DATA and is named. */
IST_API ist_status ist_holes_create(const ist_collar *collars, uint64_t collar_count,
                                    const ist_station *stations, uint64_t station_count,
                                    const ist_holes_options *options, ist_holes **out);

/* What a column of inclinations is measured from. */
typedef enum ist_inclination_from {
    IST_INCLINATION_UNSTATED = 0,        /* a table that has such a column and no dips is refused */
    IST_INCLINATION_FROM_HORIZONTAL = 1, /* it is a dip */
    IST_INCLINATION_FROM_VERTICAL = 2    /* 0 is down, and 180 is up */
} ist_inclination_from;

/* A column in host memory. Either array may be null. A cell is its text, or its number where the text is null
 * or empty. NaN is an empty cell. Texts are read as a file's cells are, and the number 7 is the id "7". */
typedef struct ist_hole_column {
    const char *name;
    const double *numbers;
    const char *const *texts; /* UTF-8 */
} ist_hole_column;

/* A table in memory, such as a data frame. If all names are null, it has no header. */
typedef struct ist_hole_frame {
    const ist_hole_column *columns;
    uint64_t column_count, row_count;
} ist_hole_frame;

/* Two tables, each a text file or a frame. With no frame a null path is standard input, which only one of
 * them can be. */
typedef struct ist_hole_tables {
    const char *collars_path, *surveys_path;
    /* Null, or the columns whose names are not usual ones: "hole=Bohrung,length=5". */
    const char *collar_columns, *survey_columns;
    ist_inclination_from inclination_from;
    bool has_no_surveys;
    const ist_hole_frame *collars_frame, *surveys_frame; /* null, or read in place of the path */
    uint64_t reserved[9];
} ist_hole_tables;

/* The holes are in the order of the collars. */
IST_API ist_status ist_holes_load(const ist_hole_tables *tables, const ist_holes_options *options,
                                  ist_holes **out);

/* Null is ignored. */
IST_API void ist_holes_release(ist_holes *holes);

typedef struct ist_holes_info {
    uint64_t holes;
    uint64_t stations;       /* that were given for those */
    uint64_t unknown_length; /* holes */
    ist_dip_sign down;       /* as stated or found; unstated if no dip has a sign */
    uint64_t id_column;      /* of the collars' table, from 0 */
    uint64_t reserved[11];
} ist_holes_info;

IST_API ist_status ist_holes_describe(const ist_holes *holes, ist_holes_info *out);

/* Valid while the holes live. Null if there is no such hole. */
IST_API const char *ist_holes_id(const ist_holes *holes, uint64_t hole);

/* Gives the hole that each cell names, as a survey's id would, or -1. */
IST_API ist_status ist_holes_find(const ist_holes *holes, const ist_hole_column *ids, uint64_t count,
                                  int64_t *indices);

/* Where the hole's collar was: its index in an array or a frame, or its line in a file. -1 if there is no
 * such hole. */
IST_API int64_t ist_holes_row(const ist_holes *holes, uint64_t hole);

/* Gives a hole as it is followed: the collar with the direction at depth 0 and the length that is taken, and
 * up to `room` of the `*count` stations below it, by depth. A positive dip is down. */
IST_API ist_status ist_holes_get(const ist_holes *holes, uint64_t hole, uint64_t room, ist_collar *collar,
                                 ist_station *stations, uint64_t *count);

/* The depth at which the hole is taken to end, which may be infinite. NaN if there is no such hole. */
IST_API double ist_holes_length(const ist_holes *holes, uint64_t hole);

/* Gives three coordinates on the arcs themselves for each depth, or NaNs if it is not from 0 to the length.
 */
IST_API ist_status ist_holes_positions(const ist_holes *holes, uint64_t hole, const double *depths,
                                       uint64_t count, double *points);

typedef struct ist_hole_query_options {
    /* The arcs are cut into chords, which at every depth lie within this distance of them. The chords meet
     * the mesh exactly. 0 is IST_HOLE_DEFAULT_TOLERANCE. */
    double tolerance;
    uint32_t threads;                /* the most host threads to use; 0 chooses */
    ist_device *device;              /* null: one that holds the mesh, else as in ist_intersect_files */
    ist_progress_function *progress; /* counts holes */
    void *progress_context;
    ist_warning_function *warn; /* hears if there is no result, and every hole lies far outside the mesh */
    void *warn_context;
    const ist_device_list *devices; /* in place of `device` */
    uint64_t reserved[8];
} ist_hole_query_options;

typedef struct ist_hole_query_summary {
    ist_device *device; /* where the last batch ran; of several, the one that answered most of it */
    double tolerance;
    uint64_t chords;
    uint64_t results; /* crossings or intervals */
    uint64_t holes_with_results;
    uint64_t reserved[11];
} ist_hole_query_summary;

/* `side` is as for ist_contact. Where two chords join, it is 0 unless both have it. */
IST_RECORD(ist_hole_crossing, (double, depth), (double, point, 3), (int32_t, triangle), (int32_t, surface),
           (int64_t, side));

/* Gives a row of ist_hole_crossing for each hole: every contact once, by depth and then by surface. The
 * vector is in `resource`, or in host memory if that is null. `summary` may be null. */
IST_API ist_status ist_holes_crossings(const ist_holes *holes, ist_mesh *mesh, ist_resource *resource,
                                       const ist_hole_query_options *options, ist_jagged **out,
                                       ist_hole_query_summary *summary);

/* A stretch of a hole inside a solid, as inside.h defines those. Each pair is where it begins and ends. The
 * triangle is -1 where the hole itself begins or ends inside, or bends to run along the surface. */
IST_RECORD(ist_hole_interval, (double, depth, 2), (double, from, 3), (double, to, 3), (int32_t, triangle, 2),
           (int64_t, surface));

/* The same with a row of ist_hole_interval for each hole, in the order of their beginnings. */
IST_API ist_status ist_holes_intervals(const ist_holes *holes, ist_mesh *mesh, ist_resource *resource,
                                       const ist_hole_query_options *options, ist_jagged **out,
                                       ist_hole_query_summary *summary);

typedef struct ist_holes_files_options {
    ist_holes_options holes;
    ist_hole_query_options query;
    ist_progress_function *load_progress; /* counts the mesh's bytes, with the query's context */
    bool gives_intervals;
    bool has_raw_ids; /* in a CSV, an id that a spreadsheet would run as a formula gets no apostrophe */
    uint64_t reserved[14];
} ist_holes_files_options;

typedef struct ist_holes_files_summary {
    ist_holes_info holes;
    ist_hole_query_summary query;
    ist_mesh_notes mesh;
    uint64_t triangles;
    uint64_t reserved[15];
} ist_holes_files_summary;

/* The whole job from files to a file, which is written as ist_intersect_files writes its own. */
IST_API ist_status ist_holes_files(const ist_mesh_files *meshes, const ist_hole_tables *tables,
                                   const char *results_path, const ist_holes_files_options *options,
                                   ist_holes_files_summary *summary);

#endif
