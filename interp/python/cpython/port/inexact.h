/* The functions of libm that are not correctly rounded, and so may differ from glibc's in the last bit. These return
   glibc's result where that is certain, and are unmodeled elsewhere. Include it after every other header. */
#ifndef CHEF_INEXACT_H
#define CHEF_INEXACT_H

#define FOR_EACH_UNARY_FUNCTION(X) \
    X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(cos) X(cosh) X(erf) X(erfc) X(exp) X(exp2) X(expm1) \
    X(log) X(log10) X(log1p) X(log2) X(sin) X(sinh) X(tan) X(tanh)

#define DECLARE_UNARY_FUNCTION(name) double linux_##name(double x);
FOR_EACH_UNARY_FUNCTION(DECLARE_UNARY_FUNCTION)
double linux_atan2(double y, double x);
double linux_pow(double base, double exponent);

/* Forgets the errors that a simulation has drawn. */
void reset_rounding_errors(void);

#ifndef CHEF_KEEP_LIBM
#define acos linux_acos
#define acosh linux_acosh
#define asin linux_asin
#define asinh linux_asinh
#define atan linux_atan
#define atan2 linux_atan2
#define atanh linux_atanh
#define cbrt linux_cbrt
#define cos linux_cos
#define cosh linux_cosh
#define erf linux_erf
#define erfc linux_erfc
#define exp linux_exp
#define exp2 linux_exp2
#define expm1 linux_expm1
#define log linux_log
#define log10 linux_log10
#define log1p linux_log1p
#define log2 linux_log2
#define pow linux_pow
#define sin linux_sin
#define sinh linux_sinh
#define tan linux_tan
#define tanh linux_tanh
/* musl's loses the sign of a product that underflows. */
#define fma(x, y, z) ((z) == 0 && (x) != 0 && (y) != 0 ? (x) * (y) : fma(x, y, z))
#endif

#endif
