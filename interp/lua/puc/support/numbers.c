/* Arithmetic on symbolic doubles. The VM keeps integers exact; libm would branch on their bits. */
#include "internals.h"

/* Minus zero is no integer here. */
int puc_as_integer(double number, int64_t *integer) {
  *integer = puc_to_signed(number);
  return puc_bits((double)*integer) == puc_bits(number);
}

/* Concretizes a number. The VM tries a bounded choice of values for arithmetic that it cannot keep symbolic, where
   chef_concretize alone would go through them all. */
double puc_sample(double number) {
  static volatile double one = 1;
  union { uint64_t bits; double number; } sampled = {chef_concretize(puc_bits(number / one))};
  return sampled.number;
}

static int is_symbolic_pair(double a, double b) { return puc_is_symbolic(puc_bits(a)) || puc_is_symbolic(puc_bits(b)); }

/* Returns the condition that a number is an integer of 32 bits. */
static int as_small_integer(double number, int32_t *small) {
  int64_t integer;
  int exact = puc_as_integer(number, &integer);
  *small = integer;
  return opaque(exact & opaque(number > -0x1p31) & opaque(number < 0x1p31));
}

static int is_certain_integer(double number, int64_t *integer) {
  return is_certain(puc_as_integer(number, integer)) && is_certain(number > -0x1p52) && is_certain(number < 0x1p52);
}

/* The dividend of the last symbolic %, less its remainder, and the divisor. */
static double last_multiple, last_divisor;

/* The % of Lua 5.1. With a positive constant divisor it needs no fork: the VM keeps even Lua's formula exact. */
double puc_modulo(double a, double b) {
  int32_t x, y;
  if (!is_symbolic_pair(a, b)) return a - floor(a / b) * b;
  int small = opaque(as_small_integer(a, &x) & as_small_integer(b, &y)) & (y != 0);
  int by_constant = !chef_is_symbolic_value(puc_bits(b)) && b > 0;
  int64_t dividend, divisor;
  double remainder;
  if (by_constant && is_certain_integer(a, &dividend) && is_certain_integer(b, &divisor) && is_certain(dividend >= 0)) {
    remainder = (int64_t)((uint64_t)dividend % (uint64_t)divisor);
  } else if (by_constant ? is_certain(small) : small) {
    int32_t truncated = x % y;
    remainder = truncated + (y & -opaque((truncated != 0) & ((truncated ^ y) < 0)));
  } else {
    remainder = a - floor(a / b) * b;
  }
  last_multiple = a - remainder, last_divisor = b;
  return remainder;
}

/* Lua 5.1 has no integer division, so programs write (n - n % k) / k. The VM keeps the floor of a quotient exact. */
double puc_divide(double a, double b) {
  int64_t integer;
  int is_multiple = is_symbolic_pair(a, b) && is_certain(puc_bits(a) == puc_bits(last_multiple)) &&
                    is_certain(puc_bits(b) == puc_bits(last_divisor)) && is_certain_integer(a, &integer) &&
                    is_certain_integer(b, &integer);
  return is_multiple ? floor(a / b) : a / b;
}

/* The negation of an integer is one too, unless it is minus zero. */
double puc_negate(double number) {
  int64_t integer;
  if (!chef_is_symbolic_value(puc_bits(number)) || !is_certain_integer(number, &integer)) return -number;
  return chef_concretize(integer == 0) ? -0.0 : (double)-integer;
}

double puc_fmod(double a, double b) {
  int32_t x, y;
  if (!is_symbolic_pair(a, b)) return fmod(a, b);
  if (as_small_integer(a, &x) && as_small_integer(b, &y) && y != 0) {
    int32_t remainder = x % y;
    if (chef_concretize((remainder == 0) & (x < 0))) return -0.0;
    return remainder;
  }
  return fmod(puc_sample(a), puc_sample(b));
}

double puc_pow(double base, double exponent) {
  int32_t root;
  if (!is_symbolic_pair(base, exponent)) return puc_call_pow(base, exponent);
  exponent = puc_sample(exponent);
  /* Such a square is exact, so pow gives the same. */
  if (exponent == 2 && as_small_integer(base, &root) && opaque(abs(root) < 1 << 25)) {
    int64_t size = abs(root) & ((1 << 25) - 1);
    return size * size;
  }
  return puc_call_pow(puc_sample(base), exponent);
}
