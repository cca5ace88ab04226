/* What the functions of both sides report their arguments and results to. */
#include <stdarg.h>
#include <stdio.h>

/* The bytes of aggregates. */
_Alignas(64) unsigned char pool[1 << 14];

void begin(void) {
    unsigned state = 1;
    for (unsigned at = 0; at < sizeof pool; at++) {
        state = state * 1664525 + 1013904223;
        pool[at] = state >> 24;
    }
    setbuf(stdout, NULL);
}

static void expect(int holds, long signature, long value) {
    if (!holds) printf("%ld %ld\n", signature, value);
}

__attribute__((noipa)) void is_long(long signature, long value, long seen, long sent) {
    expect(seen == sent, signature, value);
}

__attribute__((noipa)) void is_double(long signature, long value, double seen, double sent) {
    expect(seen == sent, signature, value);
}

__attribute__((noipa)) void are_bytes(long signature, long value, const void *seen, long sent, const char *mask) {
    const unsigned char *bytes = seen;
    int holds = 1;
    for (int at = 0; mask[at]; at++) holds &= mask[at] == '.' || bytes[at] == pool[sent + at];
    expect(holds, signature, value);
}

