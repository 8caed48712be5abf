/* WASI has no users or groups. 9base asks for them when it describes a file. */
#include <stddef.h>

void *getpwuid(unsigned user) { return NULL; }
void *getgrgid(unsigned group) { return NULL; }
