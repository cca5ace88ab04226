/* Calls library.ssa. With an argument it provokes that fault. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unwind.h>

extern __thread int lent;
extern int counter;
int count_in_thread(void);
void *count_globally(void);
char *letter(int);
long call_closure(void);
void sort(int *, long);
void print(const char *, ...);
double sum_pairs(int, va_list *);
long grow(long, long);
long huge(long, long, long, long, long, long, long, long, long, long);
int small_frame(int (*)(void *));
int large_frame(int (*)(void *));
int varying_frame(int (*)(void *), long);
void halt(void);

__thread int borrowed = 100;
static long misaligned;

void print_list(const char *format, va_list *list) { vprintf(format, *list); }
void keep(void *low, void *high) {}

void note(long small, long b, long c, long d, long e, long f, long g, long other, long slot, long block) {
    misaligned |= (other | slot | block) & 15;
}

static double sum(int count, ...) {
    va_list list;
    va_start(list, count);
    return sum_pairs(count, &list);
}

static void *report_thread(void *unused) {
    int own = count_in_thread();
    printf("thread %d %d %d\n", own, lent, borrowed);
    return unused;
}

/* Runs a function on a stack that has a guard below it, and more memory below that. */
static void on_stack(long size, void *(*function)(void *)) {
    const long below = 1 << 20, guard = 1 << 16;
    char *memory = mmap(NULL, below + guard + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + below, guard, PROT_NONE);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, memory + below + guard, size);
    pthread_t thread;
    pthread_create(&thread, &attributes, function, NULL);
    pthread_join(thread, NULL);
}

static int idle(void *room) { return 0; }
static void *leap_by_frame(void *unused) { large_frame(idle); return unused; }
static void *leap_by_alloca(void *unused) { varying_frame(idle, 600000); return unused; }
static void *report_huge(void *unused) { printf("huge %ld\n", huge(0, 0, 0, 0, 0, 0, 0, 0, 1, 2)); return unused; }

/* A return address and a frame that lie beyond the library's. */
static void *outer_return, *outer_frame;

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *is_found) {
    *(int *)is_found |= (unsigned long)_Unwind_GetIP(context) - (unsigned long)outer_return <= 8;
    return _URC_NO_REASON;
}

static int unwind(void *room) {
    int is_found = 0;
    _Unwind_Backtrace(visit, &is_found);
#ifdef __aarch64__
    void ***record = __builtin_frame_address(0);
    is_found &= **record == outer_frame;
#endif
    return is_found;
}

__attribute__((noipa)) static void report_unwinding(void) {
    outer_return = __builtin_return_address(0);
    outer_frame = __builtin_frame_address(0);
    printf("unwound %d %d %d\n", small_frame(unwind), large_frame(unwind), varying_frame(unwind, 5000));
}

int main(int count, char **words) {
    if (count > 1) {
        if (!strcmp(words[1], "halt")) halt();
        on_stack(1 << 18, strcmp(words[1], "frame") ? leap_by_alloca : leap_by_frame);
        return 0;
    }
    report_thread(NULL);
    on_stack(1 << 18, report_thread);
    report_thread(NULL);
    counter = 42;
    int is_same = count_globally() == (void *)count_globally;
    printf("globals %d %d %c\n", counter, is_same, *letter(0));
    printf("environment %ld\n", call_closure());
    int numbers[] = {5, 2, 8, 1, 3};
    sort(numbers, 5);
    printf("sorted %d %d %d %d %d\n", numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]);
    print("lists %d %g %s %d %d %d %d %d %d %d %d", 7, 2.5, "x", 1, 2, 3, 4, 5, 6, 7, 8);
    printf(" | %g\n", sum(10, 1, 0., 1, 1., 1, 2., 1, 3., 1, 4., 1, 5., 1, 6., 1, 7., 1, 8., 1, 9.));
    long total = grow(100, 24);
    printf("growing %ld aligned %ld\n", total, misaligned);
    on_stack(1 << 26, report_huge);
    report_unwinding();
    return 0;
}
