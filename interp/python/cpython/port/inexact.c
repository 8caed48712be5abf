#include "Python.h"

#define CHEF_KEEP_LIBM
#include "chef_python.h"
#include "frames.h"
#include "inexact.h"
#include "precise.h"
#include "unmodeled.h"

#define DECLARE_INDEX(name) INDEX_##name,
enum function { FOR_EACH_UNARY_FUNCTION(DECLARE_INDEX) INDEX_atan2, INDEX_pow, FUNCTION_COUNT };

/* The functions that glibc 2.28 and later compute to well under one unit in the last place, and the bound on that
   error. A true value that is far enough from the midpoint of two doubles then has only one possible result. */
static const struct {
    double max_error;
    Precise (*compute)(double);
} accurate_functions[FUNCTION_COUNT] = {
    [INDEX_acos] = {0.53, compute_acos}, [INDEX_asin] = {0.53, compute_asin}, [INDEX_atan] = {0.53, compute_atan},
    [INDEX_cos] = {0.55, compute_cos},   [INDEX_exp] = {0.512, compute_exp},  [INDEX_exp2] = {0.512, compute_exp2},
    [INDEX_log] = {0.52, compute_log},   [INDEX_log2] = {0.55, compute_log2}, [INDEX_sin] = {0.55, compute_sin},
    [INDEX_tan] = {0.62, compute_tan},   [INDEX_atan2] = {0.53},              [INDEX_pow] = {0.52},
};

/* A simulation draws one error for each function, so that equal arguments still give equal results. */
static struct {
    bool is_drawn;
    int8_t units;
} errors[FUNCTION_COUNT];

void reset_rounding_errors(void)
{
    memset(errors, 0, sizeof errors);
}

static int64_t get_bits(double x)
{
    int64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* Returns the double that is some units in the last place further from zero. */
static double add_units(double x, int units)
{
    int64_t bits = get_bits(x) + units;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Returns the error of a function: from -max_units to max_units in a simulation, and else zero. */
static int get_unmodeled_error(enum function function, int max_units)
{
    /* The compiler folds constants only when it has no cached bytecode. */
    if (get_current_origin() == ORIGIN_INTERNAL || !should_simulate("the last bit of an inexact function such as sin"))
        return 0;
    if (!errors[function].is_drawn)
        errors[function].units = chef_concretize(chef_make_symbolic(-max_units, max_units));
    errors[function].is_drawn = true;
    return errors[function].units;
}

/* A result that ends in many zero bits is exact, as is that of log10(1000). Only cbrt misses such results. */
static bool is_exact(enum function function, double result)
{
    enum { ZERO_BITS = 24 };
    if (!isfinite(result) || result == 0 || fabs(result) == 1)
        return true;
    return function != INDEX_cbrt && (get_bits(result) & ((1 << ZERO_BITS) - 1)) == 0;
}

/* result is musl's, for the arguments x and y. */
static double resolve_result(enum function function, double result, double x, double y)
{
    enum { MAX_UNITS = 2 };
    if (CHEF_SYMBOLIC(get_bits(x)) || CHEF_SYMBOLIC(get_bits(y)))
        return add_units(result, get_unmodeled_error(function, MAX_UNITS));
    if (is_exact(function, result))
        return result;
    Precise (*compute)(double) = accurate_functions[function].compute;
    Precise value = compute                   ? compute(x)
                    : function == INDEX_pow   ? compute_pow(x, y)
                    : function == INDEX_atan2 ? compute_atan2(x, y)
                                              : (Precise){NAN};
    if (isnan(value.high))
        return add_units(result, get_unmodeled_error(function, MAX_UNITS));
    double neighbor = add_units(value.high, (value.low < 0) == (value.high < 0) ? 1 : -1);
    /* The bound of a logarithm is that of small results. The tighter one makes log(10) certain. */
    bool is_large_logarithm = (function == INDEX_log || function == INDEX_log2) && fabs(value.high) >= 1;
    double max_error = is_large_logarithm ? 0.505 : accurate_functions[function].max_error;
    bool is_certain = fabs(value.low) < fabs(neighbor - value.high) * (1 - max_error);
    return is_certain || !get_unmodeled_error(function, 1) ? value.high : neighbor;
}

#define DEFINE_UNARY_FUNCTION(name) \
    double linux_##name(double x) { return resolve_result(INDEX_##name, name(x), x, 0); }
FOR_EACH_UNARY_FUNCTION(DEFINE_UNARY_FUNCTION)

double linux_atan2(double y, double x)
{
    return resolve_result(INDEX_atan2, atan2(y, x), y, x);
}

double linux_pow(double base, double exponent)
{
    return resolve_result(INDEX_pow, pow(base, exponent), base, exponent);
}
