/* Written by Seaway for the Simple library PREFIX. */
#ifndef SEAWAY_PREFIX_H
#define SEAWAY_PREFIX_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The heap and the stack of the Simple code. One thread may use a context at a time. */
typedef struct PREFIX_context PREFIX_context;

/* Makes a context and runs the program's top level in it. NULL if there is no memory. */
PREFIX_context *PREFIX_open(void);

/* Frees a context, with every array and object that was made in it. */
void PREFIX_close(PREFIX_context *);

/* Why the last call trapped, or NULL if it did not. A call that traps returns zero. */
const char *PREFIX_trap(PREFIX_context *);

/* The line of that trap, in whichever of the program's files it was. */
int64_t PREFIX_trap_line(PREFIX_context *);

/* A zeroed array whose elements have 1, 2, 4 or 8 bytes. Array arguments must be made so. */
void *PREFIX_new_array(PREFIX_context *, int64_t length, int64_t element_size);

/* Lets go of an array or struct, which is freed once the program cannot reach it either. One that
   PREFIX_new_array or a function has given stays until it is released as often as it was given. */
void PREFIX_release(PREFIX_context *, const void *object);

/* The length of an array that was made so, or returned by a function. */
static inline int64_t PREFIX_length(const void *array) { return ((const int64_t *)array)[-1]; }

FUNCTIONS
#ifdef __cplusplus
}
#endif
#endif
