/* Captures of streams into graphs, whoever began them. */
#ifndef ISTI_DEVICE_CAPTURE_H
#define ISTI_DEVICE_CAPTURE_H

#include <isthmus/stream.h>

/* Gives the capture that a resolved stream is in, or 0 for none. Streams that have joined one capture give
 * the same number, and no two captures of a process ever share one. It fails if an illegal call has ruined
 * the capture, which goes on until it is ended. An eager timeline cannot tick then, so its stream still gives
 * a number, of no graph.
 */
ist_status isti_stream_find_capture(ist_stream *stream, uint64_t *capture);

/* On a driver's own thread, `may_call_driver` is false, and the callback must not block either. */
typedef void isti_release_callback(void *context, bool may_call_driver);

/* Has `callback` called once, when the graph of the stream's present capture and every copy of it have been
 * destroyed and their launches have finished. For a capture that the library began, that is within
 * ist_graph_release, or within an ist_stream_end_capture that fails. */
ist_status isti_capture_on_release(ist_stream *stream, isti_release_callback *callback, void *context);

/* Refuses a resolved stream for which isti_stream_can_record is false, with "cannot ACTION while ...". */
ist_status isti_stream_check_not_capturing(ist_stream *stream, const char *action);

/* For device/ */

/* Called around the call that takes a stream into a capture. */
void isti_stream_begin_entry(ist_stream *stream);
void isti_stream_end_entry(ist_stream *stream);

/* Drops the capture that ist_stream_begin_capture began on the stream, if there is one. */
void isti_stream_abandon_capture(ist_stream *stream, bool may_end_it);

#endif
