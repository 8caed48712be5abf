/* One use of the heap, chosen by the first argument, with a marked offset. */
#include <stdlib.h>
#include <unistd.h>

#include "chef_program.h"

int main(int argc, char **argv) {
    char copy[64], *before = malloc(5), *block = calloc(40, 1), *after = malloc(5);
    int at = chef_make_symbolic(-12, 50);
    switch (argv[1][0]) {
    case 'r': return ((volatile char *)block)[at];
    case 'w': ((volatile char *)block)[at] = 1; return block[3];
    case 'i': *(volatile int *)(block + at) = 1; return block[3];
    case 'c': memcpy(copy, block + at, (size_t)argc * 4); return copy[at & 7];
    case 'o': return write(1, block + at, 8) < 0;
    case 's': memset(block, 'x', 39); return at >= 0 && at < 40 && strlen(block + at) != (size_t)(39 - at);
    case 'f': if (at > 7) free(block); return ((volatile char *)block)[9];
    case 'm': block = realloc(block, 45); ((volatile char *)block)[at] = 1;
    }
    return before == after;
}
