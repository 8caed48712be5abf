/* Double-double arithmetic. A direct function sums its Taylor series, and an inverse one corrects libm's result by one
   step of Newton's method. */
#include <math.h>

#include "precise.h"

#define INLINE static inline __attribute__((always_inline))

static const Precise unknown = {NAN}, one = {1}, ln2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
static const double half_pi[] = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};

/* Outside these magnitudes the low parts underflow, or the products overflow. */
INLINE int is_moderate(double x)
{
    return fabs(x) > 0x1p-400 && fabs(x) < 0x1p400;
}

INLINE Precise add_exactly(double a, double b)
{
    double sum = a + b, b_part = sum - a;
    return (Precise){sum, (a - (sum - b_part)) + (b - b_part)};
}

/* Splits a double into two of 26 bits. */
INLINE Precise split(double x)
{
    double scaled = x * (0x1p27 + 1), high = scaled - (scaled - x);
    return (Precise){high, x - high};
}

INLINE Precise multiply_exactly(double a, double b)
{
    Precise x = split(a), y = split(b);
    double product = a * b;
    return (Precise){product, x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low};
}

INLINE Precise add(Precise a, Precise b)
{
    Precise highs = add_exactly(a.high, b.high), lows = add_exactly(a.low, b.low);
    Precise sum = add_exactly(highs.high, highs.low + lows.high);
    return add_exactly(sum.high, sum.low + lows.low);
}

INLINE Precise multiply(Precise a, Precise b)
{
    Precise product = multiply_exactly(a.high, b.high);
    return add_exactly(product.high, product.low + a.high * b.low + a.low * b.high);
}

INLINE Precise scale(Precise a, double factor)
{
    return multiply(a, (Precise){factor});
}

INLINE Precise divide(Precise a, Precise b)
{
    double quotient = a.high / b.high;
    return add_exactly(quotient, add(a, scale(b, -quotient)).high / b.high);
}

static Precise exponentiate(Precise x)
{
    if (!(fabs(x.high) < 600))
        return unknown;
    double power = rint(x.high / ln2.high);
    Precise rest = add(x, scale(ln2, -power)), sum = one;
    for (int n = 20; n > 0; n--)
        sum = add(one, divide(multiply(sum, rest), (Precise){n}));
    return scale(sum, ldexp(1, power));
}

Precise compute_exp(double x) { return exponentiate((Precise){x}); }
Precise compute_exp2(double x) { return exponentiate(scale(ln2, x)); }

Precise compute_log(double x)
{
    double estimate = log(x);
    if (!is_moderate(x) || !(fabs(estimate) > 0x1p-25))
        return unknown;
    return add((Precise){estimate}, add(scale(compute_exp(-estimate), x), (Precise){-1}));
}

Precise compute_log2(double x) { return divide(compute_log(x), ln2); }

Precise compute_pow(double base, double exponent)
{
    if (fabs(exponent) > 0x1p20)
        return unknown;
    Precise magnitude = exponentiate(scale(compute_log(fabs(base)), exponent));
    return scale(magnitude, base < 0 && fmod(exponent, 2) ? -1 : 1);
}

/* Returns the sine of x plus some quarter turns. */
static Precise compute_shifted_sine(double x, int quarter_turns)
{
    if (!is_moderate(x) || fabs(x) > 0x1p20)
        return unknown;
    double multiple = rint(x / half_pi[0]);
    Precise rest = {x}, sum = one;
    for (int i = 0; i < 3; i++)
        rest = add(rest, multiply_exactly(half_pi[i], -multiple));
    int quadrant = (int)multiple + quarter_turns, is_sine = !(quadrant & 1);
    Precise square = multiply(rest, rest);
    for (int n = 26 + is_sine; n > 1; n -= 2)
        sum = add(one, divide(multiply(sum, square), (Precise){-n * (n - 1)}));
    return scale(is_sine ? multiply(sum, rest) : sum, quadrant & 2 ? -1 : 1);
}

Precise compute_sin(double x) { return compute_shifted_sine(x, 0); }
Precise compute_cos(double x) { return compute_shifted_sine(x, 1); }
Precise compute_tan(double x) { return divide(compute_sin(x), compute_cos(x)); }

/* Returns the angle near estimate at which a sinusoid has this value. */
static Precise invert_sinusoid(double value, double estimate, int quarter_turns)
{
    double slope = compute_shifted_sine(estimate, quarter_turns + 1).high;
    Precise excess = add(compute_shifted_sine(estimate, quarter_turns), (Precise){-value});
    return fabs(slope) > 0x1p-15 ? add_exactly(estimate, -excess.high / slope) : unknown;
}

Precise compute_asin(double x) { return invert_sinusoid(x, asin(x), 0); }
Precise compute_acos(double x) { return invert_sinusoid(x, acos(x), 1); }

Precise compute_atan2(double y, double x)
{
    if ((x && !is_moderate(x)) || (y && !is_moderate(y)))
        return unknown;
    double estimate = atan2(y, x);
    Precise sine = compute_sin(estimate), cosine = compute_cos(estimate);
    return add_exactly(estimate, add(scale(cosine, y), scale(sine, -x)).high / (x * cosine.high + y * sine.high));
}

Precise compute_atan(double x) { return compute_atan2(x, 1); }
