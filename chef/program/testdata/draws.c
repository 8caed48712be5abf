/* Draws from other ranges on the two sides of a branch. */
#include <stdlib.h>

#include "chef.h"

int main(void) {
    int x, wide = chef_make_symbolic(0, 1);
    if (wide) x = chef_make_symbolic(0, 200);
    else x = chef_make_symbolic(0, 3);
    if (x > 1 && x == 150) abort();
    if (!wide && x > 3) __builtin_trap();
}
