//! JavaScript's `Math` in place of Rust's own functions, which add 6 KB and take the first download over its limit.
//!
//! The compiler's definitions are weak symbols, so these replace them.

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn sine(x: f64) -> f64;
    safe fn cosine(x: f64) -> f64;
    safe fn tangent(x: f64) -> f64;
    safe fn angle(y: f64, x: f64) -> f64;
    safe fn power(base: f64, exponent: f64) -> f64;
    safe fn logarithm(x: f64) -> f64;
    safe fn remainder_of(dividend: f64, divisor: f64) -> f64;
}

macro_rules! replace {
    ($($name:ident($($input:ident),*): $type:ty = $value:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($input: $type),*) -> $type {
            $(let $input = f64::from($input);)*
            $value as $type
        }
    )*};
}

replace! {
    sinf(x): f32 = sine(x);
    cosf(x): f32 = cosine(x);
    tanf(x): f32 = tangent(x);
    atanf(x): f32 = angle(x, 1.0);
    atan2f(y, x): f32 = angle(y, x);
    log2f(x): f32 = logarithm(x);
    fmodf(x, y): f32 = remainder_of(x, y);
    fmod(x, y): f64 = remainder_of(x, y);
    pow(x, y): f64 = power(x, y);
}
