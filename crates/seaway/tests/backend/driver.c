/* Calls the library of programs.rs. */
#include <pthread.h>
#include <stdio.h>

struct point { signed char tag; float x; double y; };

int is_even(long), is_odd(long);
struct point doubled(struct point);
void say(const char *, ...), *count(void *);

struct point show(struct point point) {
    printf("%d %g %g\n", point.tag, point.x, point.y);
    point.y++;
    return point;
}

int main(void) {
    printf("%d %d\n", is_even(3000000), is_odd(3000000));
    struct point point = {-3, 1.5, 2.5};
    printf("%g\n", doubled(point).y);
    say("%g %d\n", point.y, 7);
    struct { long total; unsigned char bytes[3]; } shared = {0, {1, 0, 3}};
    pthread_t thread;
    pthread_create(&thread, 0, count, &shared);
    count(&shared);
    pthread_join(thread, 0);
    printf("%ld %d %d %d\n", shared.total, shared.bytes[0], shared.bytes[1], shared.bytes[2]);
}
