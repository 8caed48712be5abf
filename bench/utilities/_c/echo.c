/* With N arguments of up to L bytes, this has about L^N paths. It calls write, as putchar forks on each newline. */
#include <unistd.h>

int main(int argc, char **argv) {
    int newline = 1, first = 1;
    if (argc > 1 && argv[1][0] == '-' && argv[1][1] == 'n' && argv[1][2] == '\0') {
        newline = 0;
        first = 2;
    }
    for (int arg = first; arg < argc; arg++) {
        for (int i = 0; argv[arg][i] != '\0'; i++) write(1, &argv[arg][i], 1);
        if (arg + 1 < argc) write(1, " ", 1);
    }
    if (newline) write(1, "\n", 1);
    return 0;
}
