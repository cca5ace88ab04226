// The twin of takeuchi.smp.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t tak(int64_t x, int64_t y, int64_t z) {
    return y < x ? tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y)) : z;
}

static int64_t choose(int64_t n, int64_t k) {
    return k == 0 || k == n ? 1 : choose(n - 1, k - 1) + choose(n - 1, k);
}

static int64_t run(int64_t arg) {
    return tak(3 * arg, 2 * arg, arg) * 1000000000 + choose(2 * arg + 6, arg + 2);
}

int main(int argc, char **argv) {
    printf("%" PRId64 "\n", run(argc > 1 ? atoll(argv[1]) : 0));
    return 0;
}
