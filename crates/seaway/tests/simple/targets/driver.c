/* Runs many programs in one emulator, each in a process of its own. `runs.h` lists them. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void run(int (*program)(int, char **), char *argument) {
    int status;
    if (fork() == 0) {
        char *arguments[] = {"case", argument, NULL};
        dup2(1, 2);
        exit(program(2, arguments));
    }
    wait(&status);
    dprintf(1, "status %d\n\f", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
}

#define RUN(program, argument) \
    int program(int, char **); \
    run(program, #argument);

int main(void) {
#include "runs.h"
}
