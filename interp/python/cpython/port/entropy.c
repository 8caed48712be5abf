#include "Python.h"

#include "chef.h"
#include "entropy.h"
#include "frames.h"
#include "unmodeled.h"

/* A run may draw only so many values, so later numbers of a simulation come from the sandbox's fixed sequence. */
enum { MAX_DRAWS = 4096 };

static size_t draw_count;

bool should_simulate_random(void)
{
    /* Any name of a temporary file is as good as another. */
    if (is_in_standard_file(find_caller(STRING_LIST("random.py")), STRING_LIST("tempfile.py")))
        return false;
    return should_simulate(CHEF_RANDOM_NUMBER) && draw_count < MAX_DRAWS;
}

uint32_t draw_random_word(void)
{
    draw_count++;
    return chef_make_symbolic(0, UINT32_MAX);
}

/* It draws the bits of the float, as arithmetic is hard for the solver. Smaller results than 2**-53 do not occur. */
double draw_random_fraction(void)
{
    const int64_t least_bits = (1023LL - 53) << 52, one_bits = 1023LL << 52;
    draw_count++;
    int64_t bits = chef_make_symbolic(least_bits, one_bits - 1);
    double fraction;
    memcpy(&fraction, &bits, sizeof fraction);
    return fraction;
}

bool simulate_random_buffer(char *buffer, size_t length)
{
    static const chef_range any = {0, UINT8_MAX};
    if (!length || !should_simulate_random() || length > MAX_DRAWS)
        return false;
    draw_count += length;
    chef_make_symbolic_sequence(buffer, 1, length, length, &any, 1);
    return true;
}
