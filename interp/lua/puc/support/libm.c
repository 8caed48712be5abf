/* The functions of libm that are not correctly rounded. The last bit of a result differs between musl and glibc, and
   between processors, so an inexact result is unmodeled. A simulation draws an error for each function. */
#include "internals.h"

/* puc.h assigns the other numbers. */
enum { POW_ID = 0, FUNCTION_COUNT = 15 };

unsigned puc_reported_libm_functions;

/* In units in the last place. */
static int64_t errors[FUNCTION_COUNT];

/* A result whose low bits are all zero is taken as exact. That includes infinity and NaN. */
double puc_adjust_inexact(int function_id, double result) {
  const uint64_t low_bits = (1 << 24) - 1;
  union { double number; uint64_t bits; } adjusted = {result};
  int is_exact = (adjusted.bits & low_bits) == 0;
  if (chef_optimize ? is_certain(is_exact) : is_exact) return result;
  if (!(puc_reported_libm_functions & 1 << function_id)) {
    puc_reported_libm_functions |= 1 << function_id;
    int is_simulated = report_unmodeled("the last bit of an inexact function of the math library");
    errors[function_id] = is_simulated ? puc_concrete(chef_make_symbolic(-1, 1)) : 0;
  }
  adjusted.bits += errors[function_id];
  return adjusted.number;
}

double puc_call_pow(double base, double exponent) {
  double result = pow(base, exponent);
  int is_exact_integer = base == floor(base) && exponent == floor(exponent) && exponent >= 0 && fabs(result) < 0x1p53;
  return is_exact_integer ? result : puc_adjust_inexact(POW_ID, result);
}
