/* A little of all that steers a path: options, a table, a symbolic index, a symbolic size of a write, and standard input.
 * Only three bits of each byte count, so that all inputs can be tried. */
#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

static volatile int counts[32];

int main(int argc, char **argv) {
    unsigned char key = 0, text[2] = {0};
    for (int i = 1; i < argc; i++) {
        for (char *c = argv[i]; *c; c++) key = key * 31 + (*c & 7);
    }
    ssize_t n = read(0, text, sizeof text);
    text[0] = (text[0] & 7) + '-';
    counts[key % 32] = 1;
    if (counts[text[0] % 32] && isdigit(text[0])) write(1, "digit", 5);
    switch (key % 8) {
    case 1: write(1, "three", text[0] % 4); break;
    case 2: return 300 / (key + text[0] - 208) > 0;
    case 5: if (n == 1 && key > 200 && text[0] == '2') abort(); break;
    case 7: return 3;
    }
    write(2, argc > 1 ? "some" : "none", 4);
    return n;
}
