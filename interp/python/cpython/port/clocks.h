#ifndef CHEF_CLOCKS_H
#define CHEF_CLOCKS_H

/* Must be called once the interpreter has started. Returns -1 with an exception if it fails. */
int find_clock_functions(void);

#endif
