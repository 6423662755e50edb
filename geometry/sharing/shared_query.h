/* isti_query_run and isti_query_run_rows for a query whose options list several devices. */
#ifndef ISTI_GEOMETRY_SHARING_SHARED_QUERY_H
#define ISTI_GEOMETRY_SHARING_SHARED_QUERY_H

#include "query.h"

ist_status isti_share_query(const isti_query *query, int mode, ist_intersect_summary *summary);
ist_status isti_share_query_rows(const isti_query *query, const isti_row_plan *plan, ist_resource *resource,
                                 ist_jagged **out, ist_intersect_summary *summary);

#endif
