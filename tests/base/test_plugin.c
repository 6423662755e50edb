/* This program calls nothing of the library itself, so that the plug-in is its only user. */
#include "check.h"

#include <dlfcn.h>

static void a_plugin_may_be_closed_and_opened_again(void) {
    for (int round = 0; round < 200; round++) {
        void *plugin = dlopen(PLUGIN, RTLD_NOW | RTLD_LOCAL);
        CHECK(plugin != NULL);
        ist_status (*const *run)(void) = dlsym(plugin, "plugin_run");
        CHECK(run != NULL);
        CHECK_EQUAL((*run)(), IST_OK);
        CHECK_EQUAL(dlclose(plugin), 0);
    }
}

int main(void) {
    RUN(a_plugin_may_be_closed_and_opened_again);
    return 0;
}
