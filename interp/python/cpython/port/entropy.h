/* Random numbers with no seed, which are unmodeled. Include it after Python.h. */
#ifndef CHEF_ENTROPY_H
#define CHEF_ENTROPY_H

#include <stdbool.h>

/* Precedes the use of such a number, and returns whether to draw it. */
bool should_simulate_random(void);
uint32_t draw_random_word(void);
/* Returns a float in [0, 1). */
double draw_random_fraction(void);
/* Precedes the filling of buffer with random bytes. In a simulation it draws those and returns true. */
bool simulate_random_buffer(char *buffer, size_t length);

#endif
