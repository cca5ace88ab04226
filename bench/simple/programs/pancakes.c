// The twin of pancakes.smp.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t run(int64_t arg) {
    int64_t *order = calloc(arg, sizeof(int64_t));
    int64_t *stack = calloc(arg, sizeof(int64_t));
    int64_t *turns = calloc(arg, sizeof(int64_t));
    for (int64_t i = 0; i < arg; i++)
        order[i] = i;
    int64_t most = 0;
    int64_t total = 0;
    int64_t level = 0;
    while (level < arg) {
        for (int64_t i = 0; i < arg; i++)
            stack[i] = order[i];
        int64_t flips = 0;
        while (stack[0] != 0) {
            int64_t high = stack[0];
            for (int64_t low = 0; low < high; low++) {
                int64_t moving = stack[low];
                stack[low] = stack[high];
                stack[high] = moving;
                high--;
            }
            flips++;
        }
        total += flips;
        if (flips > most)
            most = flips;
        for (level = 1; level < arg; level++) {
            int64_t front = order[0];
            for (int64_t i = 0; i < level; i++)
                order[i] = order[i + 1];
            order[level] = front;
            turns[level]++;
            if (turns[level] <= level)
                break;
            turns[level] = 0;
        }
    }
    return total * 100 + most;
}

int main(int argc, char **argv) {
    printf("%" PRId64 "\n", run(argc > 1 ? atoll(argv[1]) : 0));
    return 0;
}
