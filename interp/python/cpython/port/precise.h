/* Elementary functions to about 100 bits. Each returns a NaN for arguments outside the range in which it is that
   exact. */
#ifndef CHEF_PRECISE_H
#define CHEF_PRECISE_H

/* The value high + low, where high is that value rounded to a double. */
typedef struct { double high, low; } Precise;

Precise compute_exp(double x), compute_exp2(double x), compute_log(double x), compute_log2(double x);
Precise compute_sin(double x), compute_cos(double x), compute_tan(double x);
Precise compute_asin(double x), compute_acos(double x), compute_atan(double x);
Precise compute_atan2(double y, double x), compute_pow(double base, double exponent);

#endif
