/* isthmus */
#include "dispatch.h"
#include "process.h"

int main(int count, char **words) {
    cli_prepare_process();
    return cli_dispatch(count, words);
}
