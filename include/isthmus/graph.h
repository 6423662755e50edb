/* Graphs: work that is captured from streams once, and then launched many times at the cost of one launch.
 *
 * While a stream is capturing, its launches, copies and fills are noted and not run. Another stream joins the
 * capture by waiting for an event that was recorded in it. What needs the host is refused, and leaves the
 * capture intact: a wait for the stream or for such an event, and a copy to or from pageable memory. */
#ifndef ISTHMUS_GRAPH_H
#define ISTHMUS_GRAPH_H

#include <isthmus/stream.h>

typedef struct ist_graph ist_graph;

/* Neither a default stream nor a stream of the CPU can be captured. Releasing the stream abandons the
 * capture; one that was borrowed without a promise is left capturing, for its owner to end.
 */
IST_API ist_status ist_stream_begin_capture(ist_stream *stream);

/* Takes the stream that began the capture, which must have waited for all the work of those that joined. The
 * capture is over on all of them, even if this fails. */
IST_API ist_status ist_stream_end_capture(ist_stream *stream, ist_graph **out);

/* Also sees a capture that the owner of a borrowed stream began. */
IST_API bool ist_stream_is_capturing(ist_stream *stream);

/* Queues the captured work, with the addresses and kernel arguments that it had then, on a stream of the same
 * device that is not capturing. Launches of one graph run one after another, whatever their streams. */
IST_API ist_status ist_graph_launch(ist_graph *graph, ist_stream *stream);

/* Blocks until the graph's launches have finished. Null is ignored. */
IST_API void ist_graph_release(ist_graph *graph);

#endif
