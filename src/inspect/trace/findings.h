/* What a trace shows, in sentences. They hold the traced program's labels as they are. */
#ifndef ISTI_INSPECT_TRACE_FINDINGS_H
#define ISTI_INSPECT_TRACE_FINDINGS_H

#include "inspect/trace/model.h"

/* `kind` is cut_off, failure, misuse, leak, live, bounce, unseen or clean. The text lasts for the call, and
 * is incomplete if memory ran out. */
typedef void isti_finding_visitor(void *context, const char *kind, const isti_text *sentence);

/* Gives the gravest first. There are at most 20, whatever the trace. */
void isti_trace_visit_findings(const ist_trace_file *trace, isti_finding_visitor *visit, void *context);

/* "1 block" or "3 blocks" */
void isti_add_count(isti_text *text, uint64_t count, const char *noun);
void isti_add_size(isti_text *text, uint64_t bytes);
void isti_add_duration(isti_text *text, double seconds);

/* "heap 1, pool(cuda:0)", with a long spec cut. */
void isti_add_heap_name(isti_text *text, const ist_trace_file *trace, size_t heap);

#endif
