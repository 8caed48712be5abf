/* Lua 5.1 takes math.random from rand. This is glibc's sequence: r[i] = r[i - 3] + r[i - 31]. */
#include "internals.h"

enum { LONG_LAG = 31, SHORT_LAG = 3 };

static struct {
  uint32_t r[LONG_LAG];
  int oldest, is_seeded;
} sequence;

void puc_srand(unsigned seed) {
  int64_t r = seed ? (int32_t)seed : 1;
  for (int i = 0; i < LONG_LAG; i++) {
    sequence.r[i] = r;
    r = r * 16807 % INT32_MAX;
    r += r < 0 ? INT32_MAX : 0;
  }
  sequence.oldest = SHORT_LAG;
  sequence.is_seeded = 1;
  for (int i = 0; i < 10 * LONG_LAG; i++) puc_rand();
}

int puc_rand(void) {
  if (!sequence.is_seeded) puc_srand(1);
  int i = sequence.oldest;
  sequence.oldest = (i + 1) % LONG_LAG;
  return (sequence.r[i] += sequence.r[(i + LONG_LAG - SHORT_LAG) % LONG_LAG]) >> 1;
}
