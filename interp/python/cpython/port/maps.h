/* The calls that must see what was written to a memory map. Include it last, in a file that makes them. */
#ifndef CHEF_MAPS_H
#define CHEF_MAPS_H

/* Writes each shared map to its file. */
void store_maps(void);
/* Reads each shared map from its file, and returns result. It keeps errno. */
ssize_t load_maps(ssize_t result);

#define pread(...) (store_maps(), pread(__VA_ARGS__))
#define pwrite(...) (store_maps(), load_maps(pwrite(__VA_ARGS__)))
#define read(...) (store_maps(), read(__VA_ARGS__))
#define write(...) (store_maps(), load_maps(write(__VA_ARGS__)))

#endif
