// Thread-local data of each kind, with a switch, a weak alias and a constructor beside it.
#include <pthread.h>
#include <stdio.h>

__thread long counter = 7;
static __thread int history[8];
static __thread unsigned char flag;
static int weights[8];

__attribute__((constructor)) static void fill(void) {
    for (int i = 0; i < 8; i++)
        weights[i] = i * i + 1;
}

__attribute__((noinline)) long step(long value, int kind) {
    switch (kind) {
    case 0: return value + history[1];
    case 1: return value * 3;
    case 2: return value ^ weights[5];
    case 3: return value - flag;
    case 4: return value << 1;
    case 5: return value / 5;
    default: return (long)(value * 1.5);
    }
}
long advance(long, int) __attribute__((weak, alias("step")));

static void *work(void *rounds) {
    for (long i = 0; i < (long)rounds; i++) {
        history[i % 8] += weights[i % 8];
        flag ^= 1;
        counter = advance(counter, i % 7) % 100003;
    }
    return (void *)counter;
}

int main(void) {
    pthread_t threads[3];
    for (long i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, work, (void *)(100 + i));
    for (int i = 0; i < 3; i++) {
        void *result;
        pthread_join(threads[i], &result);
        printf("%ld ", (long)result);
    }
    printf("%ld %d\n", counter, history[1]);
}
