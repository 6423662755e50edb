/* --device */
#ifndef CLI_DEVICE_OPTION_H
#define CLI_DEVICE_OPTION_H

#include "arguments.h"

/* A command lists the first if it works on one device, and the second if several can share its work. */
extern const cli_option cli_device_option, cli_device_list_option;

/* Null for auto, so that no driver starts before it is needed. */
ist_status cli_device(const cli_arguments *arguments, ist_device **out);

/* The same, unless it names several. Then `several` has those that are this process's, and else it is null.
 */
ist_status cli_device_or_list(const cli_arguments *arguments, ist_device **one,
                              const ist_device_list **several);

/* For a summary: the names of `several`, or if that is null the name of `one`. */
const char *cli_device_names(const ist_device *one, const ist_device_list *several);

#endif
