/* Ending a lease after the work that it served. */
#ifndef ISTI_DATA_LEASE_H
#define ISTI_DATA_LEASE_H

#include <isthmus/part.h>

/* Releases it if the work succeeded, and else abandons it. Gives the first failure, with its message. */
static inline ist_status isti_lease_end(ist_lease *lease, ist_status status) {
    if (status == IST_OK)
        return ist_lease_release(lease);
    ist_lease_abandon(lease);
    return status;
}

#endif
