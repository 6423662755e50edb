#ifndef TESTS_DATA_TABLE_KERNELS_H
#define TESTS_DATA_TABLE_KERNELS_H

#include "record/records.h"

IST_RECORD(deposit, (double, energy), (float, position, 3), (part, share), (track_id, source));
IST_TABLE(event, deposit, IST_VALUE(uint8_t, flag), IST_VALUE(double, total), IST_VALUE(material, medium));

IST_RECORD(cluster, (uint32_t, size), (float, sum));
IST_TABLE(clusters, cluster, IST_JAGGED_COLUMN(int32_t, cells), IST_VALUE(int32_t, run),
          IST_JAGGED_COLUMN(part, parts));

IST_ARGUMENTS(clusters_arguments, (clusters_const_view, from), (clusters_view, to));
IST_ARGUMENTS(grow_arguments, (IST_TABLE_APPENDER(cluster), rows));
IST_ARGUMENTS(shift_arguments, (IST_CONST_COLUMNS(deposit), from), (IST_COLUMNS(deposit), to));
IST_ARGUMENTS(padded_arguments, (IST_COLUMNS(padded), rows));
IST_ARGUMENTS(span_arguments, (IST_SPAN(float), values));
IST_ARGUMENTS(event_arguments, (event_const_view, from), (event_view, to));
IST_ARGUMENTS(emit_arguments, (IST_TABLE_APPENDER(deposit), rows), (uint32_t, run_length));

IST_FN deposit deposit_number(uint64_t number) {
    int32_t n = (int32_t)number;
    deposit row = {(double)n, {(float)n + 1, (float)n + 2, (float)n + 3}, {{n % 7}, (float)-n}, {n}};
    return row;
}

#endif
