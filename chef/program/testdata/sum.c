/* Sums the characters of its arguments, or after -d their digits, and fails if the sum is 17.
   STORAGE is the storage class of the counters. With LOOKUP, the sum indexes a table after the loop. */
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) static int count(const char *text, int digits_only) {
    STORAGE int n;
    n = 0;
    for (; *text; text++)
        if (!digits_only || (*text >= '0' && *text <= '9')) n++;
    return n;
}

int main(int argc, char **argv) {
    STORAGE int sum = 0;
    int digits_only = argc > 1 && strcmp(argv[1], "-d") == 0;
    for (int i = 1 + digits_only; i < argc; i++) sum += count(argv[i], digits_only);
#ifdef LOOKUP
    static const volatile char fails[256] = {[17] = 1};
    if (fails[sum & 255]) abort();
#else
    if (sum == 17) abort();
#endif
}
