/* Fails on 40 bytes of which just 30 are B. */
#include <stdlib.h>
#include <unistd.h>

int main(void) {
    char text[40];
    int count = 0;
    if (read(0, text, sizeof text) != sizeof text) return 0;
    for (int i = 0; i < 40; i++)
        if (text[i] == 'B') count++;
    if (count == 30) abort();
}
