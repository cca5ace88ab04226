/* Calls the functions of stats.smp, and survives a trap in one. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "stats.h"

int main(void) {
    const double measured[] = {0.5, 2.25, 2.75, 1.5};
    stats_context *context = stats_open();
    double *samples = stats_new_array(context, 4, sizeof(double));
    memcpy(samples, measured, sizeof measured);
    printf("mean %g\n", mean(context, samples));

    const uint32_t *counts = histogram(context, samples, 3);
    for (int64_t bin = 0; bin < stats_length(counts); bin++)
        printf("bin %" PRId64 ": %" PRIu32 "\n", bin, counts[bin]);

    if (!histogram(context, samples, 2))
        printf("line %" PRId64 ": %s\n", stats_trap_line(context), stats_trap(context));
    stats_close(context);
    return 0;
}
